package server

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

func TestUsageTeamsAndMetrics(t *testing.T) {
	r := newRig(t)
	r.post(requests, ask("smart", "Hi")).want(200)
	r.post(requests, ask("openai-chat:chosen-by-a-caller", "Hi")).want(200)
	r.start("chat")

	usage := r.get("/api/v1/usage?by=day,model&since=2001-01-01T00:00:00Z").want(200)
	check.Equal(t, "rows", count(usage.Get("rows")), 2)
	check.Equal(t, "unpriced", usage.Get("total").Get("unpriced").Count(), 1)
	check.Equal(t, "teams", string(r.get("/api/v1/teams").Get("teams")), `["chat","payer","unsure"]`)

	r.awaitIdle() // a request is counted after its reply is sent
	metrics := r.get("/metrics").want(200).Value
	check.Contains(t, metrics, `agx_http_requests_total{route="POST /api/v1/requests",status="200"} 2`)
	check.Contains(t, metrics, `agx_model_calls_total{model="other",outcome="completed",provider="openai-chat"} 1`)
	check.Contains(t, metrics, `agx_runs{status="queued"} 1`)
}

func TestDrainEndsReadinessAndRunsStreams(t *testing.T) {
	r := newRig(t)
	r.get("/readyz").want(200)
	events := r.get(r.start("chat") + "/events").want(200)

	r.server.Drain()
	events.until(theEnd)
	r.get("/readyz").wantError(503, agx.KindOverloaded)
	r.get("/healthz").want(200)
}

func TestCallerIsNamed(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		check.Equal(t, "name", r.get("/api/v1/me").want(200).Get("name").Text(), "local user")
		named := r.withKey(store.Key{Owner: "acme", Name: "Ann's laptop"})
		check.Equal(t, "name", named.get("/api/v1/me").want(200).Get("name").Text(), "Ann's laptop")
		check.Lacks(t, r.as("acme").get("/api/v1/me").want(200).Value, `"name"`)
	})
}
