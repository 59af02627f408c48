package main

import (
	"math/rand/v2"
	"strings"
)

// A sentence is one piece from each of these. The quotes and newlines need escapes in JSON, and some text is not ASCII,
// so that no reader or writer stays on its fastest path.
var sentencePieces = [][]string{
	{
		"On Tuesday ", "After the second review, ", "As far as I can tell, ", "Before we shipped it, ", "In short, ",
		"According to the log, ", "Once the invoice arrived, ", "For the third time this month ", "Late that evening ",
	},
	{
		"the warehouse ", "our customer in Zürich ", "the night shift ", "a colleague from billing ", "the courier ",
		"the new supplier ", "the team that runs checkout ", "her manager ", "the auditor ", "nobody in support ",
	},
	{
		"asked about ", "signed for ", "could not find ", "wrote back about ", "had already refunded ", "weighed ",
		"put a hold on ", "sent a photograph of ", "didn't recognise ", "promised to replace ",
	},
	{
		"the two damaged boxes", `the order marked "urgent"`, "a parcel of 14 kg", "last quarter's returns",
		"the customs form", "the spare parts for the pump", "an address with no postcode", "the missing pallet",
		"a discount that had expired", "the label on the crate", "the remaining items", "the original receipt",
	},
	{". ", ". ", ". ", ", which took an hour. ", ", and said so twice. ", ".\n", ".\n\n"},
}

// prose returns whole sentences of about a length in bytes. A seed always gives the same.
func prose(seed, length int) string {
	const halfSentence = 40
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	var text strings.Builder
	for text.Len() < length-halfSentence {
		for _, choices := range sentencePieces {
			text.WriteString(choices[random.IntN(len(choices))])
		}
	}
	return strings.TrimSpace(text.String())
}
