package server

import (
	"io"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
)

func TestIdleFollowersLeaveRoomForOthersAndForUrgentRequests(t *testing.T) {
	r := newRig(t, func(o *Options) { o.MaxConcurrent = 10 })
	r.work()
	acme := r.as("acme", "call", "approve")
	globex := r.as("globex")
	run := acme.start("payer")
	acme.await(run, agent.StatusWaiting)
	theirs := globex.start("payer")
	r.awaitIdle()

	for range 9 {
		acme.get(run + "/events").want(200).until(agent.RunWaiting)
	}
	acme.get(run+"/events").wantError(429, agx.KindRateLimit)
	eventually(t, "the refusal is over", func() bool { return r.server.front().Slots.InUse() == 9 })
	globex.get(theirs + "/events").want(200).until(agent.RunWaiting)
	eventually(t, "idle followers hold no memory", func() bool { return r.server.front().Memory.InUse() == 0 })

	admin := r.as("root", "admin")
	admin.get("/api/v1/me").wantError(429, agx.KindRateLimit)
	admin.get("/metrics").want(200)
	acme.post(run+"/approve", "").want(200)
	globex.post(theirs+"/cancel", "").want(200)
	r.awaitIdle()
}

func TestStalledUploadLeavesMemoryForOthersAndForUrgentRequests(t *testing.T) {
	const budget = 100_000
	r := newRig(t)
	r.server.front().Memory.Common.Capacity = budget
	acme := r.as("acme", "call", "approve")

	body, sending := io.Pipe()
	defer sending.Close()
	acme.postLater(t.Context(), body)
	_, err := io.WriteString(sending, strings.Repeat(" ", budget*9/10))
	check.NoError(t, err)
	eventually(t, "it has arrived", func() bool { return r.server.front().Memory.InUse() == budget*9/10 })

	text := strings.Repeat("x", budget/20)
	acme.post(requests, ask("smart", text)).wantError(429, agx.KindRateLimit)
	r.as("globex").post(requests, ask("smart", text)).want(200)
	acme.post(runs+"/none/settle", `{"result":"`+text+`"}`).wantError(404, agx.KindNotFound)
}
