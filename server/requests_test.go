package server

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

func TestEveryKindOfRequest(t *testing.T) {
	r := newRig(t)
	audio := string(testkit.Audio().Data)
	inline := func(content string) string {
		return `{"base64":"` + base64.StdEncoding.EncodeToString([]byte(content)) + `"}`
	}
	for name, kind := range map[string]struct {
		request, inline string
		files           []field
		sent, replied   string
	}{
		"text":      {request: ask("smart", "Hi"), replied: `"type":"text"`},
		"json":      {request: ask(openAIModel, "Hi", `"schema":{"type":"object","properties":{"n":{"type":"number"}}}`), replied: `"type":"json"`},
		"tools":     {request: ask("openai-chat:m", "Hi", `"tools":[{"name":"add"}]`), replied: `"type":"tool_call"`},
		"embedding": {request: `{"model":"text-embedding-3-small","input":["a","b"],"dimensions":4}`, replied: `"embeddings":[[`},
		"image":     {request: ask("gpt-image-1", "A cat", `"type":"image"`), replied: `"type":"image"`},
		"vision": {
			ask("smart", "Look"), `{"files":[` + inline(pixel) + `]}`, []field{{"file", pixel}}, "image/png", `"type":"text"`,
		},
		"edit": {
			ask("gpt-image-1", "A hat", `"type":"image"`), `{"files":[` + inline(pixel) + `],"image":{"mask":` + inline(pixel) + `}}`,
			[]field{{"files[]", pixel}, {"mask", pixel}}, "mask", `"type":"image"`,
		},
		"transcription": {
			`{"type":"transcription","model":"whisper-1"}`, `{"file":` + inline(audio) + `}`, []field{{"file", audio}}, "RIFF", `"role":"user"`,
		},
	} {
		for _, stream := range []string{"false", "true"} {
			request := jsonx.Value(kind.request).With("stream", jsonx.Value(stream))
			whole := request
			if kind.inline != "" {
				whole = jsonx.Merge(request, jsonx.Value(kind.inline))
			}
			for _, send := range []func() *answer{
				func() *answer { return r.post(requests, string(whole)) },
				func() *answer { return r.upload(requests, append(kind.files, field{"request", string(request)})...) },
			} {
				a := send().want(200)
				res := a.Value
				if stream == "true" {
					check.Equal(t, name+": first event", a.until(agx.StreamStarted)[0].name(), agx.StreamStarted)
					done := a.last()
					check.Equal(t, name+": last event", done.name(), agx.StreamCompleted)
					res = done.Get("response")
				}
				check.Contains(t, res, kind.replied)
				sent := r.sim.Requests()
				check.Contains(t, sent[len(sent)-1].Body, kind.sent)
			}
		}
	}
	check.Equal(t, "stored calls", r.get("/api/v1/usage").Get("total").Get("calls").Count(), len(r.sim.Requests()))
	for _, c := range r.get("/api/v1/conversations?limit=100").Get("conversations").Items() {
		r.get("/api/v1/conversations/" + c.Get("id").Text()).want(200) // every kind's record fits the document too
	}
}

func TestBadInput(t *testing.T) {
	r := newRig(t)
	conversation := "/api/v1/conversations/" + r.post(requests, ask("smart", "Hi")).Get("conversation").Text()
	run := r.start("chat")
	for _, a := range []*answer{
		r.post(requests, ""), r.post(requests, "{"), r.post(requests, "[]"), r.post(requests, `{"stream":true}`),
		r.upload(requests, field{"files", pixel}), r.upload(requests, field{"other", "x"}), r.upload(requests, field{"request", ""}),
		r.with("Content-Type", "multipart/form-data").post(requests, "x"),
		r.with("Content-Type", "multipart/form-data; boundary=b").post(requests, "--b\r\nContent-Disposition: form-data; name=request\r\n\r\n"+ask("smart", "Hi")),
		r.post(runs, ""), r.post(runs, "null"), r.post(runs, strings.Repeat("[", 300)), r.post(runs, `{"team":"chat","prompt":1}`),
		r.upload(runs, field{"request", `{"team":"chat"}`}, field{"mask", pixel}),
		r.post(conversation+"/fork", `{"length":-1}`), r.post(conversation+"/fork", `{"length":9}`),
		r.post(run+"/settle", ""), r.post(run+"/settle", `{"result":1,"retry":true}`), r.post(run+"/resume", `{"limits":{"step":1}}`),
		r.get(run + "/events?after=-1"), r.with("Last-Event-ID", "x").get(run + "/events"), r.get(runs + "?status=x"),
		r.get("/api/v1/conversations?limit=x"), r.get("/api/v1/conversations?cursor=x"), r.get("/api/v1/conversations?since=x"),
		r.get("/api/v1/conversations?status=x"), r.get("/api/v1/usage?by=x"),
	} {
		a.wantError(400, agx.KindInvalidInput)
	}
	for _, path := range []string{"/nowhere", "/api/v1/runs/", runs + "/%00%ff", "/api/v1/conversations/%00%ff"} {
		r.get(path).wantError(404, agx.KindNotFound)
	}
	check.Equal(t, "Allow", r.get(requests).wantError(405, agx.KindInvalidInput).header.Get("Allow"), "POST")
}

func TestProvidersErrorsGetFittingStatuses(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		fault  agxtest.Fault
		status int
		kind   agx.ErrorKind
	}{
		{agxtest.Fault{Status: 400}, 400, agx.KindInvalidRequest},
		{agxtest.Fault{Status: 401, Message: "Incorrect key " + testkit.Key}, 502, agx.KindAuthentication},
		{agxtest.Fault{Status: 403}, 502, agx.KindPermission},
		{agxtest.Fault{Status: 404}, 404, agx.KindNotFound},
		{agxtest.Fault{Status: 429, Code: "insufficient_quota"}, 502, agx.KindQuota},
		{agxtest.Fault{Status: 429, Header: http.Header{"Retry-After": {"7"}}}, 429, agx.KindRateLimit},
		{agxtest.Fault{Status: 500}, 502, agx.KindServer},
		{agxtest.Fault{Status: 503}, 503, agx.KindOverloaded},
	} {
		for _, stream := range []string{`"stream":false`, streamed} {
			r.sim.Inject(c.fault)
			a := r.post(requests, ask(openAIModel, "Hi", stream)).wantError(c.status, c.kind)
			check.Equal(t, "Retry-After", a.header.Get("Retry-After"), c.fault.Header.Get("Retry-After"))
		}
	}
	r.sim.Inject(agxtest.Fault{Break: agxtest.BreakError, After: 4, Message: "No " + testkit.Key})
	check.Equal(t, "after the first event", r.post(requests, ask("smart", "Hi", streamed)).want(200).last().name(), agx.StreamError)
	r.sim.Inject(agxtest.Fault{Body: `{"id":"r","status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"no"}]}]}`})
	check.Contains(t, r.post(requests, ask(openAIModel, "Hi", `"schema":{"type":"object"}`)).wantError(422, agx.KindBadOutput).Get("response"), `"no"`)

	r.post(requests+"/preview", ask("smart", "Hi")).want(200)
	for _, c := range r.get("/api/v1/conversations?status=failed").Get("conversations").Items() {
		r.get("/api/v1/conversations/" + c.Get("id").Text()).want(200) // each reply is searched for the key
	}
	check.Equal(t, "the log holds the provider's key", strings.Contains(r.log.String(), testkit.Key), false)
}

func TestEventsArriveAtOnceAndLeavingCancels(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Heartbeat = time.Hour })
	r.sim.Inject(stall)
	a := r.post(requests, ask("smart", "Tell me a long story", streamed)).want(200)
	check.Equal(t, "Cache-Control", a.header.Get("Cache-Control"), "no-cache")
	check.Equal(t, "X-Accel-Buffering", a.header.Get("X-Accel-Buffering"), "no")
	a.until(agx.TextDelta) // the provider never finishes, so this was flushed
	a.hangUp()
	call := r.abandonedCall()
	check.Equal(t, "input tokens were kept", call.Get("usage").Get("input_tokens").Count() > 0, true)
	check.Contains(t, call.Get("response"), `"type":"text"`)
}

// abandonedCall waits for the record of a call that its client left.
func (r *rig) abandonedCall() jsonx.Value {
	var id string
	eventually(r.t, "the call is stored", func() bool {
		id = r.get("/api/v1/conversations").Get("conversations").First().Get("id").Text()
		return id != ""
	})
	call := r.get("/api/v1/conversations/" + id).Get("calls").First()
	check.Equal(r.t, "the call's error", call.Get("error").Get("kind").Text(), "cancelled")
	check.Equal(r.t, "calls in progress", r.calling.Load(), 0)
	return call
}

func TestLeavingBeforeAnyReplyCancels(t *testing.T) {
	form := "--b\r\nContent-Disposition: form-data; name=request\r\n\r\n%s\r\n--b--\r\n"
	for name, c := range map[string]struct{ contentType, body string }{
		"whole":     {"application/json", ask("smart", "Hi")},
		"streamed":  {"application/json", ask("smart", "Hi", streamed)},
		"multipart": {"multipart/form-data; boundary=b", fmt.Sprintf(form, ask("smart", "Hi"))},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.sim.Inject(agxtest.Fault{Break: agxtest.BreakSilence})
			ctx, leave := context.WithCancel(t.Context())
			go func() {
				if res, err := r.with("Content-Type", c.contentType).send(ctx, http.MethodPost, requests, strings.NewReader(c.body)); err == nil {
					res.Body.Close()
				}
			}()
			eventually(t, "the provider is called", func() bool { return r.calling.Load() == 1 })
			leave()
			r.abandonedCall()
		})
	}
}

func TestSilentStreamHasHeartbeats(t *testing.T) {
	r := newRig(t, func(o *Options) { o.Heartbeat = time.Millisecond })
	r.sim.Inject(agxtest.Fault{Break: agxtest.BreakSilence})
	a := r.post(requests, ask("smart", "Hi", streamed)).want(200)
	for range 3 {
		e, ok := a.next()
		check.Equal(t, "a heartbeat", ok && e.Value == nil, true)
	}
}

func TestStreamSurvivesMiddlewareThatCannotFlush(t *testing.T) {
	r := newRig(t)
	c := r.through(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.server.ServeHTTP(struct{ http.ResponseWriter }{w}, req)
	}))
	check.Equal(t, "last event", c.post(requests, ask("smart", "Hi", streamed)).last().name(), agx.StreamCompleted)
	check.Equal(t, "warnings", strings.Count(r.log.String(), "held back"), 1)
}
