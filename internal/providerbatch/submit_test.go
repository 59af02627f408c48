package providerbatch_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	pb "github.com/agx-framework/agx/internal/providerbatch"
	"github.com/agx-framework/agx/internal/testkit"
)

func checkSubmitted(t testing.TB, err error, maybe bool) {
	t.Helper()
	check.Equal(t, "whether there may be a batch after "+err.Error(), errors.Is(err, pb.ErrMaybeSubmitted), maybe)
	if maybe {
		check.Equal(t, "whether to try again after "+err.Error(), agx.AsError(err).Retryable, false)
	}
}

func isCreation(req *http.Request) bool {
	return req.Method == http.MethodPost && strings.HasSuffix(req.URL.Path, "/batches")
}

func TestSubmitSaysWhetherThereMayBeABatch(t *testing.T) {
	for name, c := range map[string]struct {
		fault            agxtest.Fault
		isMade           bool
		maybe, retryable bool
	}{
		"a rate limit":          {fault: agxtest.Fault{Status: 429}, retryable: true},
		"a wrong key":           {fault: agxtest.Fault{Status: 401, Message: testkit.Key}},
		"an error before":       {fault: agxtest.Fault{Status: 500, Header: http.Header{"X-Should-Retry": {"true"}}}, maybe: true},
		"a proxy that gave up":  {fault: agxtest.Fault{Status: 408}, maybe: true},
		"a page":                {fault: agxtest.Fault{Body: "<html>"}, maybe: true},
		"an empty id":           {fault: agxtest.Fault{Body: `{"id":""}`}, maybe: true},
		"an error afterwards":   {fault: agxtest.Fault{Break: agxtest.BreakError}, isMade: true, maybe: true},
		"a dropped connection":  {fault: agxtest.Fault{Break: agxtest.BreakReset}, isMade: true, maybe: true},
		"a reply that is short": {fault: agxtest.Fault{Break: agxtest.BreakEOF}, isMade: true, maybe: true},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(r *rig) {
				server := httptest.NewServer(r.simulator)
				defer server.Close()
				r.client = clientOf(r, server.URL, agx.HTTPOptions{})
				r.addQuestions(2)
				c.fault.On = "POST /batches"
				r.simulator.Inject(c.fault)

				_, err := r.trySubmit("tag")
				checkSubmitted(r, err, c.maybe)
				check.Lacks(r, err.Error(), testkit.Key)
				check.Equal(r, "whether to try again", agx.AsError(err).Retryable, c.retryable)

				var listed []agxtest.Batch
				for batch, err := range pb.List(r.Context(), r.client, r.group, time.Now()) {
					check.NoError(r, err)
					check.Equal(r, "the tag", batch.Tag, pick(r, "tag", ""))
					listed = append(listed, agxtest.Batch{ID: batch.ID, Number: 1, Lines: []string{"1", "2"}})
				}
				check.Equal(r, "the batches", listed, r.simulator.Batches())
				check.Equal(r, "whether there is one", len(listed) == 1, c.isMade)
			})
		})
	}
}

func TestACancelledSubmissionMayHaveGoneThrough(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(1)
		ctx, cancel := context.WithCancel(r.Context())
		r.through(func(req *http.Request) (*http.Response, error) {
			res, err := r.simulate(req)
			if err != nil || !isCreation(req) {
				return res, err
			}
			res.Body.Close()
			cancel()
			return nil, ctx.Err()
		})
		_, err := pb.Submit(ctx, r.client, r.group, "tag", linesOf(r.lines...))
		checkSubmitted(r, err, true)
		check.ErrorIs(r, err, context.Canceled)
	})
}

func TestThereIsNoBatchUnlessAllOfItWasSent(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(1)
		var body io.Reader
		r.through(func(req *http.Request) (*http.Response, error) {
			if !isCreation(req) {
				return r.simulate(req)
			}
			body = req.Body
			_, _ = io.CopyN(io.Discard, body, req.ContentLength-1)
			return nil, errors.New("broken pipe")
		})
		_, err := r.trySubmit("tag")
		checkSubmitted(r, err, false)
		check.Equal(r, "whether to try again", failure(r, err, agx.KindNetwork).Retryable, true)

		rest, _ := io.ReadAll(body)
		check.Equal(r, "what a transport could still send", string(rest), "")
	})
}

func TestAFailedUploadLeavesNoBatch(t *testing.T) {
	r := newRig(t, onResponses)
	r.addQuestions(1)
	r.simulator.Inject(agxtest.Fault{Break: agxtest.BreakReset})
	_, err := r.trySubmit("tag")
	checkSubmitted(t, err, false)
	check.Equal(t, "whether to try again", agx.AsError(err).Retryable, true)
	check.Equal(t, "the batches", r.simulator.Batches(), nil)
}

func TestTheFileIsRemovedOnlyIfItsBatchWasRefused(t *testing.T) {
	for status, want := range map[int]string{429: "POST POST DELETE ", 500: "POST POST "} {
		r := newRig(t, onResponses)
		r.addQuestions(1)
		methods := ""
		r.through(func(req *http.Request) (*http.Response, error) {
			methods += req.Method + " "
			return r.simulate(req)
		})
		r.simulator.Inject(agxtest.Fault{On: "/batches", Status: status})
		_, err := r.trySubmit("tag")
		check.Equal(t, "the status", agx.AsError(err).Status, status)
		check.Equal(t, "the calls", methods, want)
	}
}

func TestAServerWithNoBatchAPISaysSo(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(1)
		r.through(testkit.Replying(http.StatusNotFound, "404 page not found"))
		_, err := r.trySubmit("tag")
		check.Contains(r, failure(r, err, agx.KindUnsupported).Message, "no batch API")
		checkSubmitted(r, err, false)
	})
}

func repeated(line []byte, times int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for range times {
			if !yield(line, nil) {
				return
			}
		}
	}
}

func TestBadLinesAreRefusedBeforeAnythingIsSent(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	onBoth(t, func(r *rig) {
		r.addQuestions(1)
		refuses := func(tag string, lines iter.Seq2[[]byte, error], kind agx.ErrorKind, words string) {
			r.Helper()
			_, err := pb.Submit(r.Context(), r.client, r.group, tag, lines)
			check.Contains(r, failure(r, err, kind).Message, words)
			checkSubmitted(r, err, false)
		}
		refuses("tag", linesOf(), agx.KindInvalidInput, "at least one")
		refuses("tag", linesOf(r.lines[0], []byte("{\n}")), agx.KindInvalidInput, "line 2")
		refuses("tag", linesOf([]byte(`{}]}`)), agx.KindInvalidInput, "line 1")
		refuses(strings.Repeat("a", 513), linesOf(r.lines...), agx.KindInvalidInput, "512")
		refuses("tag", repeated([]byte("{}"), r.group.Limits().Requests+1), agx.KindInvalidInput, pick(r, "50000 lines", "100000 lines"))
		refuses("tag", linesOf(make([]byte, r.group.Limits().Bytes)), agx.KindInvalidInput, "a batch holds at most")
		refuses("tag", func(yield func([]byte, error) bool) { yield(nil, agx.KindStore) }, agx.KindStore, "store")
		if r.group.API == pb.OpenAI {
			p := r.add(&agx.Request{Model: toEmbed, Input: strings.Fields(strings.Repeat("a ", 2000))})
			refuses("tag", repeated(p.Line, 26), agx.KindInvalidInput, "50000 texts")
		}
		check.Equal(r, "the number of calls", len(r.simulator.Requests()), 0)
	})
	left, err := os.ReadDir(folder)
	check.NoError(t, err)
	check.Equal(t, "the number of temporary files", len(left), 0)
}

func TestSubmitKeepsNoLineAndSendsTheGroupsHeaders(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.addQuestions(3)
		r.group.Headers = "x-beta=a%2Cb"
		var buffer []byte
		batch, err := pb.Submit(r.Context(), r.client, r.group, "", func(yield func([]byte, error) bool) {
			for _, line := range r.lines {
				buffer = append(buffer[:0], line...)
				yield(buffer, nil)
			}
		})
		check.NoError(r, err)
		check.Equal(r, "the number of results", len(r.results(batch.ID)), 3)
		for _, req := range r.simulator.Requests() {
			check.Equal(r, "the header for "+req.Path, req.Header.Get("X-Beta"), "a,b")
		}
	})
}

func TestASlowUploadIsNotTakenForASilentProvider(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, onMessages)
		r.addQuestions(1)
		r.through(func(req *http.Request) (*http.Response, error) {
			var body bytes.Buffer
			for int64(body.Len()) < req.ContentLength {
				time.Sleep(9 * time.Minute)
				_, _ = io.CopyN(&body, req.Body, 10)
			}
			req.Body = io.NopCloser(&body)
			return r.simulate(req)
		})
		r.submit()

		r.simulator.Inject(agxtest.Fault{Break: agxtest.BreakSilence})
		_, err := r.trySubmit("tag")
		checkKind(t, err, agx.KindTimeout)
		checkSubmitted(t, err, true)
	})
}
