package sim

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strings"
	"unicode"

	"github.com/agx-framework/agx/internal/sim/tree"
)

// embeddingList holds vectors as numbers, or as bytes that JSON writes in base64.
type embeddingList[V []float32 | []byte] struct {
	Object string         `json:"object"`
	Data   []embedding[V] `json:"data"`
	Model  string         `json:"model"`
	Usage  struct {
		Prompt int `json:"prompt_tokens"`
		Total  int `json:"total_tokens"`
	} `json:"usage"`
}

type embedding[V []float32 | []byte] struct {
	Object string `json:"object"`
	Index  int    `json:"index"`
	Vector V      `json:"embedding"`
}

func embeddings(req Request) (reply, *apiError) {
	var c checker
	root := c.parse(req.Body)
	c.only(root, "model input dimensions encoding_format user")
	model := c.need(root, "model", tree.String).Str()
	c.oneOf(root.Get("encoding_format"), "float base64")
	size := c.readDimensions(model, root.Get("dimensions"))
	texts, tokens := c.readEmbeddingInput(c.need(root, "input", tree.Array, tree.String))
	if c.refusal != nil {
		return reply{}, c.refusal
	}
	if root.Str("encoding_format") == "base64" {
		return embeddingReply(model, texts, tokens, func(text string) []byte {
			data, _ := binary.Append(nil, binary.LittleEndian, embed(text, size)) // fails only for types of no fixed size
			return data
		}), nil
	}
	return embeddingReply(model, texts, tokens, func(text string) []float32 { return embed(text, size) }), nil
}

func embeddingReply[V []float32 | []byte](model string, texts []string, tokens int, vector func(string) V) reply {
	list := embeddingList[V]{Object: "list", Model: model}
	list.Usage.Prompt, list.Usage.Total = tokens, tokens
	for i, text := range texts {
		list.Data = append(list.Data, embedding[V]{"embedding", i, vector(text)})
	}
	return jsonReply(list)
}

func (c *checker) readDimensions(model string, dimensions *tree.Node) int {
	usual, most := 1536, 8192
	switch model {
	case "text-embedding-3-small":
		most = usual
	case "text-embedding-3-large":
		usual, most = 3072, 3072
	case "text-embedding-ada-002":
		if dimensions.Given() {
			c.refuse("", "", "This model does not support specifying dimensions.")
		}
	}
	c.integer(dimensions, 1, float64(most))
	return dimensions.Int(usual)
}

func (c *checker) readEmbeddingInput(input *tree.Node) (texts []string, total int) {
	c.nonEmpty(input)
	inputs := input.Items()
	if len(inputs) == 0 || inputs[0].Kind() == tree.Number {
		inputs = []*tree.Node{input} // one text, or one list of tokens
	}
	if len(inputs) > 2048 {
		c.invalid(input, "", "array_above_max_length", "array too long. Expected an array with maximum length 2048.")
	}
	for _, one := range inputs {
		c.is(one, tree.String, tree.Array)
		text, tokens := one.Str(), tokensIn(one.Str())
		if one.Kind() == tree.Array {
			text, tokens = one.JSON(), len(one.Items())
		}
		if tokens == 0 {
			c.invalid(one, "", "", "input cannot be an empty string.")
		} else if tokens > 8192 {
			c.refuse("", "", "This model's maximum context length is 8192 tokens, however you requested %d tokens. Please reduce your prompt.", tokens)
		}
		texts, total = append(texts, text), total+tokens
	}
	if total > 300_000 {
		c.refuse("", "max_tokens_per_request", "Requested %d tokens, max 300000 tokens per request", total)
	}
	return texts, total
}

// embed sums one fixed random direction for each word, so that texts that
// share words point the same way. The result has length 1.
func embed(text string, size int) []float32 {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 {
		words = []string{text}
	}
	sum := make([]float64, size)
	for _, word := range words {
		seed := hashOf([]byte(word))
		source := rand.NewPCG(binary.LittleEndian.Uint64(seed[:]), binary.LittleEndian.Uint64(seed[8:]))
		for i := range sum {
			sum[i] += float64(int64(source.Uint64()))
		}
	}
	var squares float64
	for _, v := range sum {
		squares += v * v
	}
	vector, length := make([]float32, size), math.Sqrt(squares)
	for i, v := range sum {
		vector[i] = float32(v / length)
	}
	return vector
}
