package responses

import (
	"strconv"
	"strings"
)

// The gateway gives a reply and its items ids of its own, from which it can find them again:
//
//	resp_agx<reply>   a response
//	msg_agx<reply>_2  an item, with the index of its part; a further item for the same part also has a serial number

const (
	idMark = "_agx"
	// replyIDLength is that of inbound.Request.ID.
	replyIDLength = 32
)

// ownID is an id that the gateway has made.
type ownID struct {
	reply string
	part  int
	// isFurther says that the part's words are all in an earlier item.
	isFurther bool
}

func responseID(reply string) string { return "resp" + idMark + reply }

func itemID(kind, reply string, part int) string {
	return kind + idMark + reply + "_" + strconv.Itoa(part)
}

func parseID(text string) (id ownID, isOurs bool) {
	_, rest, _ := strings.Cut(text, idMark)
	steps := strings.Split(rest, "_")
	if len(steps[0]) != replyIDLength {
		return ownID{}, false
	}
	id.reply = steps[0]
	if len(steps) > 1 {
		id.part, _ = strconv.Atoi(steps[1]) // a damaged one then names the first part
	}
	id.isFurther = len(steps) > 2
	return id, true
}
