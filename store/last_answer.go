package store

import (
	"context"
	"errors"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/pin"
	"github.com/agx-framework/agx/internal/storage"
)

// LastAnswer returns the call that last answered a request of this type in a conversation. Text, vision and JSON count
// as one type, which the empty one also stands for. A fork with no answer of its own has its source's.
// An embedding's vectors are left out.
//
// If there is none, the result is the next best sign of where the conversation may go, or nil. For text, which sends
// the whole history, that is an image or a transcript. Then comes a simulated call, and then one that failed.
//
// It fails with ErrNotFound if there is no conversation with the id. If the answer was that of a source which has been
// deleted, it fails with an error of kind invalid_input, since nobody can then say who may see the conversation.
func (s *Store) LastAnswer(ctx context.Context, id string, kind agx.RequestType) (*Call, error) {
	var body jsonx.Value
	err := s.db().Read(ctx, func(tx *storage.Tx) error {
		c, err := tx.Conversation(s.scope(), id)
		if err != nil {
			return err
		}
		body, err = s.findAnswer(tx, c, kind)
		return err
	})
	if err != nil || body == nil {
		return nil, err
	}

	calls, err := decodeCalls([]jsonx.Value{body})
	if err != nil {
		return nil, err
	}
	return &calls[0], nil
}

// findAnswer looks in a conversation, and then in each that it was forked from.
func (s *Store) findAnswer(tx *storage.Tx, c *storage.Conversation, kind agx.RequestType) (jsonx.Value, error) {
	var best *storage.PackedCall
	bestRank := unrelatedAnswer
	visited := map[string]bool{} // an import can name any conversation as its source
	for !visited[c.ID] {
		visited[c.ID] = true
		for call := range tx.NewestCalls(c) {
			rank := rankOf(call, kind)
			if rank == realAnswer {
				return call.WithoutVectors().WithoutRequest(), nil
			}
			if rank > bestRank {
				best = &call
				bestRank = rank
			}
		}

		sourceID := jsonx.Value(c.Details).Get("forked_from").Text()
		if sourceID == "" || c.Model == "" {
			break
		}
		source, err := tx.Conversation(s.scope(), sourceID)
		if errors.Is(err, ErrNotFound) && bestRank <= failedAnswer && pin.SameType(kind, agx.TypeText) {
			return nil, errs.Invalid("model", "the conversation is a fork of one that was deleted, "+
				"so it is not known who last answered; name a model to say where it may go")
		}
		if err != nil {
			break
		}
		c = source
	}
	if best == nil {
		return nil, nil
	}
	return best.WithoutVectors().WithoutRequest(), nil
}

// answerRank says how well a call shows where a request may go.
type answerRank int

const (
	unrelatedAnswer answerRank = iota
	failedAnswer
	simulatedOtherType
	simulatedAnswer
	realOtherType
	realAnswer
)

func rankOf(call storage.PackedCall, kind agx.RequestType) answerRank {
	called := agx.RequestType(call.Get("type").Text())
	isSimulated := call.Get("simulated").Kind() == 't'
	isSameType := pin.SameType(called, kind)
	isInHistory := called != agx.TypeEmbedding && pin.SameType(kind, agx.TypeText)
	hasFailed := call.Get("status").Is(string(agx.StatusFailed))
	switch {
	case call.Get("provider").Text() == "" && call.Get("model").Text() == "": // a crash cut it, and nobody knows more
		return unrelatedAnswer
	case hasFailed && isSameType:
		return failedAnswer
	case hasFailed:
		return unrelatedAnswer
	case isSameType && isSimulated:
		return simulatedAnswer
	case isSameType:
		return realAnswer
	case isInHistory && isSimulated:
		return simulatedOtherType
	case isInHistory:
		return realOtherType
	}
	return unrelatedAnswer
}
