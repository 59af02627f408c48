package server

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

var stall = agxtest.Fault{Break: agxtest.BreakStall, After: 4}

func TestModelListHoldsAfterAliasesAndFallbackAndInRuns(t *testing.T) {
	r := newRig(t)
	r.work()
	c := r.withKey(access.Key{Owner: "acme", Models: []string{"gpt-6-*", "smart"}})
	c.post(requests, ask(openAIModel, "Hi")).want(200)
	for _, model := range []string{claudeModel, "smart", "claude:" + claudeModel} {
		c.post(requests, ask(model, "Hi")).wantError(403, agx.KindPermission)
		c.post(requests, ask(model, "Hi", streamed)).wantError(403, agx.KindPermission)
	}
	r.sim.Inject(agxtest.Fault{Status: 500})
	check.Equal(t, "the fallback is refused", c.post(requests, ask(openAIModel, "Hi", `"fallback":["smart"]`)).status >= 400, true)
	check.Equal(t, "a run's error", c.await(c.start("chat"), agent.StatusFailed).Get("error").Get("code").Text(), access.Code)
	for _, sent := range r.sim.Requests() {
		check.Equal(t, "model sent", jsonx.Value(sent.Body).Get("model").Text(), openAIModel)
	}
	models := c.get("/api/v1/models").Get("models")
	check.Contains(t, models, openAIModel)
	for _, model := range models.Items() {
		check.Contains(t, model.Get("name"), "gpt-6-")
	}
	check.Contains(t, r.as("globex").get("/api/v1/models").Value, claudeModel)
}

func TestSpendCap(t *testing.T) {
	r := newRig(t)
	r.work()
	capped := func() caller { return r.withKey(access.Key{Owner: "acme", CapUSD: agx.Dollars(1e-9)}) }
	c := capped()
	c.post(requests, ask("openai-chat:local-model", "Hi")).wantError(403, agx.KindPermission)
	r.sim.Inject(agxtest.Fault{Status: 500})
	check.Equal(t, "an unpriced fallback is refused", c.post(requests, ask("smart", "Hi", `"fallback":["openai-chat:local-model"]`)).status >= 400, true)
	check.Equal(t, "calls", len(r.sim.Requests()), 1)
	c.post(requests, ask("smart", "Hi")).want(200)
	c.post(requests, ask("smart", "Hi", `"fallback":["`+openAIModel+`"]`)).wantError(402, agx.KindQuota)
	check.Equal(t, "a run's error", c.await(c.start("chat"), agent.StatusFailed).Get("error").Get("kind").Text(), "quota")

	c = capped() // a run's spending counts
	c.await(c.start("chat"), agent.StatusCompleted)
	c.post(requests, ask("smart", "Hi")).wantError(402, agx.KindQuota)

	c = capped() // so does a call under way, and one that its client left
	r.sim.Inject(stall)
	held := c.post(requests, ask(openAIModel, "Hi", streamed)).want(200)
	check.Contains(t, c.post(requests, ask("smart", "Hi")).wantError(402, agx.KindQuota).Value, "under way")
	held.hangUp()
	eventually(t, "the request has ended", func() bool { return r.server.inFlight.Load() == 0 })
	check.Contains(t, c.post(requests, ask("smart", "Hi")).wantError(402, agx.KindQuota).Value, "has spent")
}

func TestRateLimit(t *testing.T) {
	r := newRig(t)
	c := r.withKey(access.Key{Owner: "acme", PerMinute: 1})
	run := c.start("chat")
	check.Equal(t, "Retry-After", c.post(requests, ask("smart", "Hi")).wantError(429, agx.KindRateLimit).header.Get("Retry-After"), "60")
	c.post(runs, `{"team":"chat","prompt":"Hi"}`).wantError(429, agx.KindRateLimit)
	c.get(run).want(200)
	c.post(run+"/cancel", "").want(200)
	r.as("acme").post(requests, ask("smart", "Hi")).want(200)
}

func TestEveryBodyIsBounded(t *testing.T) {
	r := newRig(t, func(o *Options) { o.MaxBodyBytes = 1000 })
	large := ask("smart", strings.Repeat("x", 1000))
	for _, rt := range r.server.routes() {
		if path, ok := strings.CutPrefix(strings.ReplaceAll(rt.pattern, "{id}", "any"), "POST "); ok && rt.pattern != cancelRoute {
			r.post(path, large).wantError(413, agx.KindInvalidInput)
			r.do(http.MethodPost, path, io.MultiReader(strings.NewReader(large))).wantError(413, agx.KindInvalidInput) // of unknown length
		}
	}
	r.upload(requests, field{"request", ask("smart", "Hi")}, field{"files", large}).wantError(413, agx.KindInvalidInput)
	eventually(t, "the budget for bodies is whole again", func() bool { return r.server.buffered.Load() == 0 })
	r.server.buffered.Add(64 << 20)
	r.post(requests, ask("smart", "Hi")).wantError(429, agx.KindRateLimit)
}

func TestConcurrentRequestsAreBounded(t *testing.T) {
	r := newRig(t, func(o *Options) { o.MaxConcurrent = 1 })
	r.sim.Inject(stall)
	held := r.post(requests, ask("smart", "Hi", streamed)).want(200)
	check.Equal(t, "Retry-After", r.get("/api/v1/me").wantError(429, agx.KindRateLimit).header.Get("Retry-After"), "1")
	r.get("/healthz").want(200)
	held.hangUp()
	eventually(t, "there is room again", func() bool { return r.get("/api/v1/me").status == 200 })
}

func TestRequestCannotSetWhatIsTheOperators(t *testing.T) {
	r := newRig(t, func(o *Options) { o.ProviderOptions = []string{"claude.top_k", "user"} })
	for _, key := range []string{
		`"baseURL":"http://127.0.0.1:9"`, `"base_url":"http://127.0.0.1:9"`, `"command":"true"`,
		`"files":[{"path":"notes.txt"}]`, `"files":[{"url":"file:///notes.txt"}]`, `"image":{"mask":{"path":"mask.png"}}`,
		`"providerOptions":{"claude":{"model":"other"}}`, `"providerOptions":{"claude":{"\u006dodel":"other"}}`,
		`"providerOptions":{"openai":{"top_k":1}}`, `"providerOptions":{"claude":"{\"model\":\"other\"}"}`,
	} {
		for _, path := range []string{requests, requests + "/preview"} {
			if a := r.post(path, ask("smart", "Hi", key)); a.status != 400 {
				t.Errorf("%s with %s: %d", path, key, a.status)
			}
		}
	}
	r.post(requests, `{"model":"whisper-1","file":{"path":"a.wav"}}`).wantError(400, agx.KindInvalidInput)
	r.post(requests, `{"model":"openai-chat:m","messages":[{"role":"user","content":[{"type":"image","image_url":"file:///a.png"}]}]}`).wantError(400, agx.KindInvalidInput)
	for _, key := range []string{`"files":[{"path":"notes.txt"}]`, `"files":[{"url":"file:///a.png"}]`, `"command":"true"`, `"limits":{"steps":999}`} {
		r.post(runs, `{"team":"chat","prompt":"Hi",`+key+`}`).wantError(400, agx.KindInvalidInput)
	}
	r.post(runs, `{"team":"team.yaml","prompt":"Hi"}`).wantError(400, agx.KindInvalidInput)
	check.Equal(t, "calls", len(r.sim.Requests()), 0)
	allowed := r.post(requests+"/preview", ask("smart", "Hi", `"providerOptions":{"claude":{"top_k":3},"openai":{"user":"u"}}`))
	check.Equal(t, "top_k", allowed.want(200).Get("body").Get("top_k").Count(), 3)
}
