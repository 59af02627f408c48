//go:build unix

package chaos

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
)

// approver is a person who approves every payment, and clicks too often. Each approval goes to both servers twice at
// once. That of a deposit is sent again when the balance waits, which it must leave waiting.
type approver struct {
	*cluster
	// stop returns once nothing more will be sent. It may be called again.
	stop func()
	// busy is held during each round of approvals, and by whoever wants a pause in them.
	busy sync.Mutex
	// files holds what has been sent for each run.
	files map[string]*file
	// sent counts the requests.
	sent atomic.Int64
}

// file is the approver's record of one run.
type file struct {
	// byKey says that its approvals name no call, and have an Idempotency-Key instead.
	byKey bool
	// approved holds the calls that an approval has been sent for.
	approved []string
}

// runsAtOnce bounds the runs that the approver works on together.
const runsAtOnce = 4

func startApprover(c *cluster) *approver {
	a := &approver{cluster: c, files: map[string]*file{}}
	ctx, cancel := context.WithCancel(c.t.Context())
	var working sync.WaitGroup
	working.Go(func() {
		for ctx.Err() == nil {
			a.approveAll(ctx)
			time.Sleep(100 * time.Millisecond)
		}
	})
	a.stop = func() {
		cancel()
		working.Wait()
	}
	c.t.Cleanup(a.stop)
	return a
}

// pause returns once nothing more is approved. Resume may be called again.
func (a *approver) pause() (resume func()) {
	a.busy.Lock()
	resume = sync.OnceFunc(a.busy.Unlock)
	a.t.Cleanup(resume)
	return resume
}

// approveAll is one round. A call that still waits afterwards, as during an outage, is left for the next.
func (a *approver) approveAll(ctx context.Context) {
	a.busy.Lock()
	defer a.busy.Unlock()
	for calls := range slices.Chunk(a.waiting(ctx, agent.WaitApproval), runsAtOnce) {
		var approving sync.WaitGroup
		for _, call := range calls {
			f := a.fileOf(call.Run)
			approving.Go(func() { a.approve(ctx, f, call) })
		}
		approving.Wait()
	}
}

func (a *approver) fileOf(run string) *file {
	if a.files[run] == nil {
		a.files[run] = &file{byKey: len(a.files)%2 == 0}
	}
	return a.files[run]
}

func (a *approver) approve(ctx context.Context, f *file, call agent.Waiting) {
	if !slices.Contains(f.approved, call.Call) {
		repeated := a.repeatEarlier(ctx, f, call)
		if !repeated {
			return
		}
		f.approved = append(f.approved, call.Call)
	}
	a.send(ctx, f, call.Run, call.Call)
}

// repeatEarlier sends a run's earlier approvals again, and checks that its next call still waits. It reports false if
// an outage was in the way.
func (a *approver) repeatEarlier(ctx context.Context, f *file, next agent.Waiting) bool {
	for _, call := range f.approved {
		answered := a.send(ctx, f, next.Run, call)
		run, err := a.anyServer().Run(ctx, next.Run)
		if !answered || err != nil {
			return false
		}
		if len(run.Waiting) != 1 || run.Waiting[0].Call != next.Call {
			a.t.Errorf("run %s: the approval of %s, sent again, settled %s; by key: %t", next.Run, call, next.Call, f.byKey)
		}
	}
	return true
}

// send approves a call, several times at once. It reports whether each request was either taken or refused as late.
func (a *approver) send(ctx context.Context, f *file, run, call string) (answered bool) {
	servers := slices.Repeat(a.liveServers(), 2)
	replies := make([]harness.Reply, len(servers))
	var sending sync.WaitGroup
	for i, server := range servers {
		api := server.API(a.key)
		body := fmt.Sprintf(`{"call":%q}`, call)
		if f.byKey {
			api.IdempotencyKey = run + " " + call
			body = "{}"
		}
		sending.Go(func() { replies[i] = api.Post(ctx, "/runs/"+run+"/approve", body) })
	}
	sending.Wait()
	a.sent.Add(int64(len(replies)))

	return !slices.ContainsFunc(replies, func(r harness.Reply) bool {
		return r.Status != http.StatusOK && r.Status != http.StatusConflict
	})
}
