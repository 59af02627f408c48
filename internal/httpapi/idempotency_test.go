package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

func TestAClaimWhoseCommitWasUnansweredDoesNotHoldUpTheRetry(t *testing.T) {
	t.Parallel()
	relay := stores.NewRelay(t, stores.Address(t, "postgres"))
	f := openFront(t, relay.Address)
	wanted := storage.Claim{Key: []byte("key"), Input: []byte("input"), Token: "first"}
	x := &Exchange{Front: f, Ctx: t.Context()}

	relay.Strike(1, stores.Always(stores.Unanswered))
	_, err := x.tryClaim(wanted)
	check.Equal(t, "in doubt", storage.InDoubt(err), true)

	wanted.Token = "second"
	result, err := x.tryClaim(wanted)
	check.NoError(t, err)
	check.Equal(t, "granted", result.Granted, true)
}

func TestARepeatIsAnsweredByItsRouteFromTheStoredReply(t *testing.T) {
	f := newFront(t)
	calls := 0
	count := func(ctx context.Context, _ agx.Call, next func(context.Context) (*agx.Response, error)) (*agx.Response, error) {
		calls++
		return next(ctx)
	}
	rt := foreignRoute(func(x *Exchange) error {
		req := &agx.Request{Model: "claude-sonnet-5-5", Messages: []agx.Message{agx.User("Hi")}}
		client := x.Front.Client.With(x.Shield(), agx.Middleware{Call: count}, x.Store().Recorder())
		res, err := client.Do(x.Ctx, req)
		if err != nil {
			return err
		}
		x.Reply(http.StatusOK, "text/plain", []byte(res.Conversation+res.Text()))
		return nil
	})

	first := post(f, rt, "", KeyHeader, "k")
	again := post(f, rt, "", KeyHeader, "k")
	check.Equal(t, "status", again.Code, http.StatusOK)
	check.Equal(t, "body", again.Body.String(), first.Body.String())
	check.Equal(t, "calls", calls, 1)
}

func TestRepeatsOnARouteWithItsOwnErrors(t *testing.T) {
	for name, c := range map[string]struct {
		first func(*Exchange) error
		want  string
	}{
		"a run": {want: "run_1 202", first: func(x *Exchange) error {
			x.RememberRun("run_1", http.StatusAccepted)
			return nil
		}},
		"a failure": {want: "refused: the first request", first: func(x *Exchange) error {
			refusal := &agx.Error{Kind: agx.KindRefused, Message: "content"}
			x.RememberFailure(refusal)
			return refusal
		}},
		"a body": {want: "conflict: the request with this idempotency key was carried out", first: func(x *Exchange) error {
			return ReplyJSON(x, http.StatusOK, "content")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFront(t)
			post(f, foreignRoute(c.first), "", KeyHeader, "k")
			fromEarlier := foreignRoute(func(x *Exchange) error {
				return ReplyJSON(x, http.StatusOK, fmt.Sprint(x.Earlier.Run, " ", x.Earlier.Status))
			})
			check.Contains(t, post(f, fromEarlier, "", KeyHeader, "k").Body.String(), c.want)
		})
	}
}
