package server

import (
	"io"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
)

func TestEachOwnerLeavesSomeOfAPool(t *testing.T) {
	for capacity, want := range map[int64][]int{1: {1, 0, 0}, 10: {9, 1, 0}, 100: {91, 8, 1}, 10_000: {9091, 826, 75}} {
		p := newPool(capacity)
		var got []int
		for _, owner := range []string{"a", "b", "c"} {
			n := 0
			for p.take(owner, 1) {
				n++
			}
			got = append(got, n)
		}
		check.Equal(t, "slots", got, want)

		p.giveBack("a", int64(got[0]))
		check.Equal(t, "in use", p.inUse(), int64(got[1]+got[2]))
	}
}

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
	eventually(t, "the refusal is over", func() bool { return r.server.slots.inUse() == 9 })
	globex.get(theirs + "/events").want(200).until(agent.RunWaiting)
	eventually(t, "idle followers hold no memory", func() bool { return r.server.memory.inUse() == 0 })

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
	r.server.memory.common.capacity = budget
	acme := r.as("acme", "call", "approve")

	body, sending := io.Pipe()
	defer sending.Close()
	acme.postLater(t.Context(), body)
	_, err := io.WriteString(sending, strings.Repeat(" ", budget*9/10))
	check.NoError(t, err)
	eventually(t, "it has arrived", func() bool { return r.server.memory.inUse() == budget*9/10 })

	text := strings.Repeat("x", budget/20)
	acme.post(requests, ask("smart", text)).wantError(429, agx.KindRateLimit)
	r.as("globex").post(requests, ask("smart", text)).want(200)
	acme.post(runs+"/none/settle", `{"result":"`+text+`"}`).wantError(404, agx.KindNotFound)
}

func TestUnknownCallersTakeNothingFromKnownOnes(t *testing.T) {
	r := newRig(t, func(o *Options) { o.MaxConcurrent = 1 })
	acme := r.as("acme")
	acme.get("/api/v1/me").want(200)
	r.awaitIdle()

	for range lookupsAtOnce {
		r.server.line <- struct{}{}
	}
	var strangers []func() (int, string)
	for range 10 {
		strangers = append(strangers, r.with("X-Api-Key", "agx_wrong").postLater(t.Context(), nil))
	}
	r.get("/api/v1/me").want(401)
	acme.get("/api/v1/me").want(200)

	<-r.server.line
	for _, reply := range strangers {
		status, _ := reply()
		check.Equal(t, "a stranger's status", status, 401)
	}
}
