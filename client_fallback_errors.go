package agx

import (
	"context"
	"errors"
	"slices"

	"github.com/agx-framework/agx/internal/playback"
)

// failures holds the errors of the models of one line-up, oldest first.
type failures []*Error

// decisive returns the failure that says how the request stands, or nil if there is none. That is the latest, unless
// its model was never reached: a fallback's missing key should not hide an outage that is worth retrying. A missing
// recording should, since no wait or other model will mend it.
func (list failures) decisive() *Error {
	for _, err := range slices.Backward(list) {
		if !err.BeforeSending() || lacksRecording(err) {
			return err
		}
	}
	if len(list) == 0 {
		return nil
	}
	return list[len(list)-1]
}

func lacksRecording(err *Error) bool { return errors.Is(err.Err, playback.ErrMiss) }

// joined returns the request's error, whose message quotes the other failures. The list must not be empty.
//
// A prompt that was too long leads, whatever befell a later model. A coding agent shortens its history only when it is
// told so, and would otherwise send the same prompt for ever.
func (list failures) joined(ctx context.Context) *Error {
	lead := list.decisive()
	callerLeft := ctx.Err() != nil || lead.Kind == KindCancelled
	for _, err := range list {
		if err.Kind == KindContextLength && !callerLeft && !lacksRecording(lead) {
			lead = err
		}
	}
	for _, other := range slices.Backward(list) {
		if other != lead {
			lead.Message += "; " + other.Model + " failed too: " + other.Error()
		}
	}
	return lead
}
