package server

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
)

// requestKind is a request that can be sent with its files in its JSON, or as uploads.
type requestKind struct {
	request string
	// inline is JSON to merge into the request, and uploads holds the same files as fields.
	inline  string
	uploads []field
	// sent is a piece of what the provider must get, and replied a piece of the response.
	sent, replied string
}

func requestKinds() map[string]requestKind {
	audio := string(testkit.Audio().Data)
	file := func(content string) string {
		return `{"base64":"` + base64.StdEncoding.EncodeToString([]byte(content)) + `"}`
	}
	return map[string]requestKind{
		"text":      {request: ask("smart", "Hi"), replied: `"type":"text"`},
		"json":      {request: ask(openAIModel, "Hi", `"schema":{"type":"object","properties":{"n":{"type":"number"}}}`), replied: `"type":"json"`},
		"tools":     {request: ask("openai-chat:m", "Hi", `"tools":[{"name":"add"}]`), replied: `"type":"tool_call"`},
		"embedding": {request: `{"model":"text-embedding-3-small","input":["a","b"],"dimensions":4}`, replied: `"embeddings":[[`},
		"image":     {request: ask("gpt-image-1", "A cat", `"type":"image"`), replied: `"type":"image"`},
		"vision": {
			request: ask("smart", "Look"),
			inline:  `{"files":[` + file(pixel) + `]}`,
			uploads: []field{{"file", pixel}},
			sent:    "image/png",
			replied: `"type":"text"`,
		},
		"edit": {
			request: ask("gpt-image-1", "A hat", `"type":"image"`),
			inline:  `{"files":[` + file(pixel) + `],"image":{"mask":` + file(pixel) + `}}`,
			uploads: []field{{"files[]", pixel}, {"mask", pixel}},
			sent:    "mask",
			replied: `"type":"image"`,
		},
		"transcription": {
			request: `{"type":"transcription","model":"whisper-1"}`,
			inline:  `{"file":` + file(audio) + `}`,
			uploads: []field{{"file", audio}},
			sent:    "RIFF",
			replied: `"role":"user"`,
		},
	}
}

func TestEveryKindOfRequest(t *testing.T) {
	r := newRig(t)
	for name, kind := range requestKinds() {
		for _, stream := range []bool{false, true} {
			checkAnswer := func(a *answer) {
				res := a.want(200).Value
				if stream {
					check.Equal(t, name+": first event", a.until(agx.StreamStarted)[0].name(), agx.StreamStarted)
					done := a.last()
					check.Equal(t, name+": last event", done.name(), agx.StreamCompleted)
					res = done.Get("response")
				}
				check.Contains(t, res, kind.replied)
				sent := r.sim.Requests()
				check.Contains(t, sent[len(sent)-1].Body, kind.sent)
			}

			request := jsonx.Value(kind.request).With("stream", jsonx.Value(fmt.Sprint(stream)))
			withFiles := request
			if kind.inline != "" {
				withFiles = jsonx.Merge(request, jsonx.Value(kind.inline))
			}
			checkAnswer(r.post(requests, string(withFiles)))
			checkAnswer(r.upload(requests, append(kind.uploads, field{"request", string(request)})...))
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
		r.post(requests, ""),
		r.post(requests, "{"),
		r.post(requests, "[]"),
		r.post(requests, `{"stream":true}`),
		r.upload(requests, field{"files", pixel}),
		r.upload(requests, field{"other", "x"}),
		r.upload(requests, field{"request", ""}),
		r.with("Content-Type", "multipart/form-data").post(requests, "x"),
		r.with("Content-Type", "multipart/form-data; boundary=b").post(requests, "--b\r\nContent-Disposition: form-data; name=request\r\n\r\n"+ask("smart", "Hi")),
		r.post(runs, ""),
		r.post(runs, "null"),
		r.post(runs, strings.Repeat("[", 300)),
		r.post(runs, `{"team":"chat","prompt":1}`),
		r.upload(runs, field{"request", `{"team":"chat"}`}, field{"mask", pixel}),
		r.post(conversation+"/fork", `{"length":-1}`),
		r.post(conversation+"/fork", `{"length":9}`),
		r.post(run+"/settle", ""),
		r.post(run+"/settle", `{"result":1,"retry":true}`),
		r.post(run+"/resume", `{"limits":{"step":1}}`),
		r.get(run + "/events?after=-1"),
		r.with("Last-Event-ID", "x").get(run + "/events"),
		r.get(runs + "?status=x"),
		r.get("/api/v1/conversations?limit=x"),
		r.get("/api/v1/conversations?cursor=x"),
		r.get("/api/v1/conversations?since=x"),
		r.get("/api/v1/conversations?status=x"),
		r.get("/api/v1/usage?by=x"),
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
		for _, stream := range []string{whole, streamed} {
			r.sim.Inject(c.fault)
			a := r.post(requests, ask(openAIModel, "Hi", stream)).wantError(c.status, c.kind)
			check.Equal(t, "Retry-After", a.header.Get("Retry-After"), c.fault.Header.Get("Retry-After"))
		}
	}

	r.sim.Inject(agxtest.Fault{Break: agxtest.BreakError, After: 4, Message: "No " + testkit.Key})
	check.Equal(t, "after the first event", r.post(requests, ask("smart", "Hi", streamed)).want(200).last().name(), agx.StreamError)

	r.sim.Inject(agxtest.Fault{Body: `{"id":"r","status":"completed","output":[{"type":"message","role":"assistant","content":[{"type":"output_text","text":"no"}]}]}`})
	misfit := r.post(requests, ask(openAIModel, "Hi", `"schema":{"type":"object"}`)).wantError(422, agx.KindBadOutput)
	check.Contains(t, misfit.Get("response"), `"no"`)

	r.post(requests+"/preview", ask("smart", "Hi")).want(200)
	for _, c := range r.get("/api/v1/conversations?status=failed").Get("conversations").Items() {
		r.get("/api/v1/conversations/" + c.Get("id").Text()).want(200) // each reply is searched for the key
	}
	check.Lacks(t, r.log.String(), testkit.Key)
}
