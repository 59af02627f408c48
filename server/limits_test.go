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
	"github.com/agx-framework/agx/store"
)

func TestModelListHoldsAfterAliasesAndFallbackAndInRuns(t *testing.T) {
	r := newRig(t)
	r.work()
	c := r.withKey(store.Key{Owner: "acme", Models: []string{"gpt-6-*", "smart"}})
	c.post(requests, ask(openAIModel, "Hi")).want(200)
	for _, model := range []string{claudeModel, "smart", "claude:" + claudeModel} {
		c.post(requests, ask(model, "Hi")).wantError(403, agx.KindPermission)
		c.post(requests, ask(model, "Hi", streamed)).wantError(403, agx.KindPermission)
	}

	r.sim.Inject(agxtest.Fault{Status: 500})
	c.post(requests, ask(openAIModel, "Hi", `"fallback":["smart"]`)).wantAnyError()
	run := c.await(c.start("chat"), agent.StatusFailed)
	check.Equal(t, "a run's error", run.Get("error").Get("code").Text(), access.Code)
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
	capped := func() caller { return r.withKey(store.Key{Owner: "acme", CapUSD: agx.Dollars(1e-9)}) }

	// A model with no price is refused, as a fallback too.
	c := capped()
	c.post(requests, ask("openai-chat:local-model", "Hi")).wantError(403, agx.KindPermission)
	r.sim.Inject(agxtest.Fault{Status: 500})
	c.post(requests, ask("smart", "Hi", `"fallback":["openai-chat:local-model"]`)).wantAnyError()
	check.Equal(t, "calls", len(r.sim.Requests()), 1)

	// One call passes the cap, and is the last.
	c.post(requests, ask("smart", "Hi")).want(200)
	c.post(requests, ask("smart", "Hi", `"fallback":["`+openAIModel+`"]`)).wantError(402, agx.KindQuota)
	run := c.await(c.start("chat"), agent.StatusFailed)
	check.Equal(t, "a run's error", run.Get("error").Get("kind").Text(), "quota")

	// A run's spending counts.
	c = capped()
	c.await(c.start("chat"), agent.StatusCompleted)
	c.post(requests, ask("smart", "Hi")).wantError(402, agx.KindQuota)

	// So does a call in flight, and one that its client left.
	c = capped()
	r.sim.Inject(stall)
	held := c.post(requests, ask(openAIModel, "Hi", streamed)).want(200)
	check.Contains(t, c.post(requests, ask("smart", "Hi")).wantError(402, agx.KindQuota).Value, "in flight")
	held.hangUp()
	r.awaitIdle()
	check.Contains(t, c.post(requests, ask("smart", "Hi")).wantError(402, agx.KindQuota).Value, "has spent")
}

func TestRateLimit(t *testing.T) {
	r := newRig(t)
	c := r.withKey(store.Key{Owner: "acme", PerMinute: 1})
	run := c.start("chat")

	refused := c.post(requests, ask("smart", "Hi")).wantError(429, agx.KindRateLimit)
	check.Equal(t, "Retry-After", refused.header.Get("Retry-After"), "60")
	c.post(runs, `{"team":"chat","prompt":"Hi"}`).wantError(429, agx.KindRateLimit)

	// Reading, cancelling and other keys are not held back.
	c.get(run).want(200)
	c.post(run+"/cancel", "").want(200)
	r.as("acme").post(requests, ask("smart", "Hi")).want(200)
}

func TestEveryBodyIsBounded(t *testing.T) {
	r := newRig(t, func(o *Options) { o.MaxBodyBytes = 1000 })
	large := ask("smart", strings.Repeat("x", 1000))
	for _, rt := range r.server.routes() {
		method, path, _ := strings.Cut(rt.Pattern, " ")
		if method != http.MethodPost || rt.Urgent {
			continue
		}
		path = strings.ReplaceAll(path, "{id}", "any")
		r.post(path, large).wantError(413, agx.KindInvalidInput)

		ofUnknownLength := io.MultiReader(strings.NewReader(large))
		r.do(http.MethodPost, path, ofUnknownLength).wantError(413, agx.KindInvalidInput)
	}
	r.upload(requests, field{"request", ask("smart", "Hi")}, field{"files", large}).wantError(413, agx.KindInvalidInput)

	r.awaitIdle()
	r.server.front().Memory.Common.Take("", r.server.front().Memory.Common.Capacity)
	r.post(requests, ask("smart", "Hi")).wantError(429, agx.KindRateLimit)
}

func TestValuesOfABodyAreBounded(t *testing.T) {
	r := newRig(t)
	// The run does not exist, so 404 says that the body was taken.
	settleWith := func(values int) *answer {
		return r.post(runs+"/none/settle", `{"result":[`+strings.Repeat(`"",`, values-1)+`""]}`)
	}
	settleWith(249_000).wantError(404, agx.KindNotFound)
	check.Contains(t, settleWith(250_001).wantError(400, agx.KindInvalidInput).Value, "250000 values")
}

func TestConcurrentRequestsAreBounded(t *testing.T) {
	r := newRig(t, func(o *Options) { o.MaxConcurrent = 1 })
	r.sim.Inject(stall)
	held := r.post(requests, ask("smart", "Hi", streamed)).want(200)

	refused := r.get("/api/v1/me").wantError(429, agx.KindRateLimit)
	check.Equal(t, "Retry-After", refused.header.Get("Retry-After"), "1")
	r.get("/healthz").want(200)

	held.hangUp()
	eventually(t, "there is room again", func() bool { return r.get("/api/v1/me").status == 200 })
}

func TestRequestCannotSetWhatIsTheOperators(t *testing.T) {
	r := newRig(t, func(o *Options) { o.ProviderOptions = []string{"claude.top_k", "user"} })
	for _, key := range []string{
		`"baseURL":"http://127.0.0.1:9"`,
		`"base_url":"http://127.0.0.1:9"`,
		`"command":"true"`,
		`"files":[{"path":"notes.txt"}]`,
		`"files":[{"url":"file:///notes.txt"}]`,
		`"image":{"mask":{"path":"mask.png"}}`,
		`"providerOptions":{"claude":{"model":"other"}}`,
		`"providerOptions":{"claude":{"\u006dodel":"other"}}`,
		`"providerOptions":{"openai":{"top_k":1}}`,
		`"providerOptions":{"claude":"{\"model\":\"other\"}"}`,
	} {
		for _, path := range []string{requests, requests + "/preview"} {
			check.Equal(t, path+" with "+key, r.post(path, ask("smart", "Hi", key)).status, 400)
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
