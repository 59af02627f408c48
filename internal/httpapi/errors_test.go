package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func TestOnlyTheRequestsOwnEndIsNoFailureOfTheStore(t *testing.T) {
	const private = "db.private.example"
	ctx, leave := context.WithCancel(t.Context())
	x := &Exchange{Ctx: ctx}
	unanswered := fmt.Errorf("connecting to %s: %w", private, context.DeadlineExceeded)
	check.Equal(t, "kind", agx.AsError(x.FromStore(unanswered)).Kind, agx.KindStore)

	leave()
	cancelled := agx.AsError(x.FromStore(fmt.Errorf("connecting to %s: %w", private, context.Canceled)))
	check.Equal(t, "kind", cancelled.Kind, agx.KindCancelled)
	check.Lacks(t, cancelled.Message, private)
}

func TestARouteMaySendErrorsInItsOwnShape(t *testing.T) {
	f := newFront(t)
	var counted string
	f.CountRequest = func(pattern string, status int, _ time.Duration) { counted = fmt.Sprint(pattern, " ", status) }
	rt := foreignRoute(func(*Exchange) error { return errors.New("a private cause") })

	res := post(f, rt, "")
	check.Equal(t, "body", res.Body.String(), "internal: "+ServerFailed+"; its log has the cause")
	check.Equal(t, "counted", counted, "POST /v1/things 500")

	rt.Serve = func(x *Exchange) error {
		x.Reply(http.StatusOK, "text/plain", []byte("begun"))
		return errors.New("too late")
	}
	check.Equal(t, "body", post(f, rt, "").Body.String(), "begun")
}
