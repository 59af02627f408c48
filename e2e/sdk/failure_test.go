package sdk

import (
	"cmp"
	"errors"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"

	"github.com/agx-framework/agx"
)

type failure struct {
	Status                   int
	Code, Message, RequestID string
}

func failureOf(err error) (failure, bool) {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return failure{e.StatusCode, cmp.Or(e.Code, e.Type), e.Message, e.Response.Header.Get("X-Request-Id")}, true
	}
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return failure{e.StatusCode, string(e.Type()), e.Message, e.RequestID}, true
	}
	return failure{}, false
}

// saidBy adds the provider's message, which an SDK may keep out of an error's text.
func saidBy(err error) string {
	f, _ := failureOf(err)
	return err.Error() + f.Message
}

// agreedFailure checks that AGX reads the last reply as the error that the SDK returned.
func (r *rig) agreedFailure(sdkError error, req *agx.Request) *agx.Error {
	r.Helper()
	bySDK, isAPIError := failureOf(sdkError)
	_, err := r.replay(req)
	if !isAPIError || err == nil || bySDK.Message == "" || bySDK.RequestID == "" {
		r.Fatalf("the SDK gave %v (%+v), and AGX %v", sdkError, bySDK, err)
	}
	e := agx.AsError(err)
	r.agree(bySDK, failure{e.Status, e.Code, e.Message, e.RequestID})
	return e
}
