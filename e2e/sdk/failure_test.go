package sdk

import (
	"cmp"
	"errors"
	"net/http"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
)

func TestErrorStatuses(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		for status, kind := range map[int]agx.ErrorKind{
			400: agx.KindInvalidRequest,
			401: agx.KindAuthentication,
			403: agx.KindPermission,
			404: agx.KindNotFound,
			429: agx.KindRateLimit,
			500: agx.KindServer,
			529: agx.KindOverloaded,
		} {
			r.simulator.Inject(agxtest.Fault{Status: status})
			_, err := c.turn(question{stream: req.Stream})
			got := r.agreedFailure(err, req)
			check.Equal(r, "status", got.Status, status)
			check.Equal(r, "kind", got.Kind, kind)
		}
	})
}

func TestRefusedRequest(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		_, err := c.turn(question{stream: req.Stream, temperature: 5})
		got := r.agreedFailure(err, req)
		check.Equal(r, "status", got.Status, http.StatusBadRequest)
		check.Contains(r, got.Message, "temperature")
	})
}

func TestErrorInAReply(t *testing.T) {
	eachConversation(t, func(r *rig, c conversation, req *agx.Request) {
		const message = "The disks are full."
		r.simulator.Inject(agxtest.Fault{Break: agxtest.BreakError, After: 5, Status: 500, Message: message})
		_, bySDK := c.turn(question{stream: req.Stream})
		_, byAGX := r.replay(req)
		if bySDK == nil || byAGX == nil {
			r.Fatalf("the SDK gave %v, and AGX %v", bySDK, byAGX)
		}
		check.Contains(r, saidBy(bySDK), message)
		got := agx.AsError(byAGX)
		check.Equal(r, "message", got.Message, message)
		check.Equal(r, "kind", got.Kind, agx.KindServer)
	})
}

// failure is what a client made of an error reply.
type failure struct {
	Status    int
	Code      string
	Message   string
	RequestID string
}

// failureOf returns an SDK's reading, and false if the error is not one that a server sent.
func failureOf(err error) (failure, bool) {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		requestID := e.Response.Header.Get("X-Request-Id")
		return failure{Status: e.StatusCode, Code: cmp.Or(e.Code, e.Type), Message: e.Message, RequestID: requestID}, true
	}
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return failure{Status: e.StatusCode, Code: string(e.Type()), Message: e.Message, RequestID: e.RequestID}, true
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
	byAGX := failure{Status: e.Status, Code: e.Code, Message: e.Message, RequestID: e.RequestID}
	agree(r, "the error", bySDK, byAGX)
	return e
}
