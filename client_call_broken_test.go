package agx_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/provider/claude"
	"github.com/agx-framework/agx/provider/openai"
	"github.com/agx-framework/agx/provider/openaichat"
)

func TestErrorInsideA200IsClassifiedAsWithItsStatus(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		for status, kind := range map[int]agx.ErrorKind{529: agx.KindOverloaded, 429: agx.KindRateLimit, 500: agx.KindServer} {
			r := newRig(t, neverRetry)
			fault := agxtest.Fault{Break: agxtest.BreakError, After: 1, Status: status, Message: "Try later"}
			if status == 529 && w.model != onClaude {
				fault.Status = 503
			}
			r.sim.Inject(fault)
			err := w.fail(t, r, greeting(), kind)
			check.Equal(t, "message", err.Message, "Try later")
			check.Equal(t, "retryable", err.Retryable, true)

			r = newRig(t)
			r.sim.Inject(fault)
			w.succeed(t, r, greeting())
		}
	})
}

func TestCutReplyIsNeverASuccess(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := newRig(t, neverRetry)
		req := greeting()
		req.Tools = stockTool
		for _, how := range []agxtest.Break{agxtest.BreakEOF, agxtest.BreakReset} {
			r.sim.Inject(agxtest.Fault{Break: how, After: 3})
			err := w.fail(t, r, req, agx.KindCutStream)
			if w.streamed {
				check.Equal(t, "status", err.Partial.Object.Status, agx.StatusFailed)
				wantArguments(t, err.Partial)
			}
		}
	})
}

func TestSilenceEndsInATimeout(t *testing.T) {
	eachWay(t, inFakeTime(func(t *testing.T, w way) {
		r := newRig(t, neverRetry)
		for how, want := range map[agxtest.Break]struct {
			limit string
			wait  time.Duration
		}{agxtest.BreakSilence: {"first_byte_timeout", 10 * time.Minute}, agxtest.BreakStall: {"idle_timeout", 5 * time.Minute}} {
			start := time.Now()
			r.sim.Inject(agxtest.Fault{Break: how, After: 5})
			wantInOrder(t, w.fail(t, r, greeting(), agx.KindTimeout).Message, want.limit)
			check.Equal(t, "wait", time.Since(start), want.wait)
		}
	}))
}

func TestSlowButLiveStreamIsNotEnded(t *testing.T) {
	eachStream(t, inFakeTime(func(t *testing.T, w way) {
		r := rigWith(t, agxtest.SimulatorOptions{Delay: time.Second}, agx.HTTPOptions{FirstByteTimeout: 2 * time.Second, IdleTimeout: 2 * time.Second})
		start := time.Now()
		w.succeed(t, r, greeting())
		wantBetween(t, time.Since(start), 5*time.Second, time.Minute)
		check.Equal(t, "calls", r.calls(), 1)
	}))
}

func TestStreamEndsAtItsClosingEventThoughTheSocketStaysOpen(t *testing.T) {
	eachStream(t, inFakeTime(func(t *testing.T, w way) {
		sim := agxtest.NewSimulator(agxtest.SimulatorOptions{})
		start := time.Now()
		w.succeed(t, testkit.Client(t, testkit.Transport(func(req *http.Request) (*http.Response, error) {
			res, err := sim.Client().Transport.RoundTrip(req)
			if err == nil {
				res.Body = neverEnding{res.Body, req.Context()}
			}
			return res, err
		})), greeting())
		wantBetween(t, time.Since(start), 0, time.Second)
	}))
}

// neverEnding is a body that falls silent where it would end.
type neverEnding struct {
	io.ReadCloser
	ctx context.Context
}

func (b neverEnding) Read(p []byte) (int, error) {
	if n, _ := b.ReadCloser.Read(p); n > 0 {
		return n, nil
	}
	<-b.ctx.Done()
	return 0, b.ctx.Err()
}

func TestTextIsNeverDeliveredTwice(t *testing.T) {
	const letter = "Dear team, here is the news of the week."
	midway := agxtest.Fault{Break: agxtest.BreakReset, After: 6}
	eachStream(t, func(t *testing.T, w way) {
		r := rigSaying(t, agxtest.Answer{Text: letter})
		req := greeting()
		req.Fallback = []string{onChat}
		r.sim.Inject(midway)
		o := w.try(t, r, req)
		if o.err == nil || o.shown() == "" || r.calls() != 1 {
			t.Fatalf("%q was shown, in %d calls, with the error %v", o.shown(), r.calls(), o.err)
		}
		check.Equal(t, "the partial text", o.err.Partial.Text(), o.shown())

		req.RetryMidStream = true
		r.sim.Inject(midway, midway, midway)
		o = w.try(t, r, req)
		check.Equal(t, "text", o.shown(), letter)
		check.Equal(t, "resets", o.count(agx.StreamReset), 3)
		for _, ev := range o.events {
			check.Equal(t, "msg_id", ev.MsgID, o.res.Messages[0].ID)
		}
	})
}

func TestKeyNeverAppearsInAnError(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		refusing := testkit.Transport(func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") })
		quoting := `{"error":{"message":"Wrong key ` + testkit.Key + ` or demo-123"}}`
		for _, transport := range []testkit.Transport{refusing, testkit.Replying(401, quoting), testkit.Replying(200, eventStream(quoting))} {
			const base = "http://127.0.0.1/v1?key=demo-123"
			web := agx.HTTPOptions{Client: &http.Client{Transport: transport}}
			opts := agx.Options{Retries: new(0), Providers: map[string]agx.Provider{
				"openai":      openai.New(openai.Config{BaseURL: base, APIKey: testkit.Key, HTTP: web}),
				"claude":      claude.New(claude.Config{BaseURL: base, APIKey: testkit.Key, HTTP: web}),
				"openai-chat": openaichat.New(openaichat.Config{BaseURL: base, APIKey: testkit.Key, HTTP: web}),
			}}
			client, err := agx.NewClient(opts)
			check.NoError(t, err)
			o := w.try(t, client, greeting())
			if o.err == nil {
				t.Fatal("the call succeeded")
			}
			shown, err := client.Preview(t.Context(), &agx.Request{Model: w.model, Messages: greeting().Messages})
			check.NoError(t, err)
			check.Lacks(t, fmt.Sprint(o.err, o.err.Err)+asJSON(t, o.err)+asJSON(t, o.events)+asJSON(t, shown), testkit.Key, "demo-123")
		}
	})
}
