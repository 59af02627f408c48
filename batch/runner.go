package batch

import (
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/batchrun"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

// TeamName is the agent.Run.Team of every batch's run, and so names its calls in a report of usage.
// It is also a key in the metadata of a batch's conversation, which tells that from a chat.
const TeamName = storage.BatchTeam

// Options configures a Runner. Store is always needed.
type Options struct {
	// Client makes the calls. It needs no recorder: each call is stored with its line. A Runner with none can read
	// batches, and cancel those that no provider has.
	Client *agx.Client
	// Store holds the batches. The Runner does not close it.
	Store *store.Store
	// Grace is how long the calls under way get to finish once the context ends, or their batch is cancelled.
	// The default is 20 seconds.
	Grace time.Duration
}

// Runner starts batches, goes on with them and reads their results. It keeps no state of its own, so any number of
// Runners and processes can share a store. It is safe for concurrent use, and needs no closing.
//
// Every method that takes a batch's id fails with store.ErrNotFound if there is no such batch.
type Runner struct {
	client   *agx.Client
	runs     *agent.Runner
	workflow *workflow.Workflow[string, string]
}

// NewRunner returns a Runner. It does no work until it is asked to.
func NewRunner(opts Options) (*Runner, error) {
	r := new(Runner)
	r.workflow = workflow.Define(TeamName, r.carryOut)
	runOptions := agent.Options{Client: opts.Client, Store: opts.Store, Grace: opts.Grace}
	if opts.Client != nil {
		runOptions.Teams = []*agent.Team{r.Team()}
	}
	runs, err := agent.NewRunner(runOptions)
	if err != nil {
		return nil, err
	}

	r.runs = runs
	if opts.Client != nil {
		r.client = batchrun.ClientFor(opts.Client, opts.Store)
	}
	return r, nil
}

func (r *Runner) store() *store.Store  { return r.runs.Store() }
func (r *Runner) db() *storage.DB      { return storage.Of(r.store()) }
func (r *Runner) scope() storage.Scope { return storage.ScopeOf(r.store()) }

// As returns a Runner that sees only one owner's batches, and starts batches as that owner.
func (r *Runner) As(owner string) *Runner {
	scoped := *r
	scoped.runs = r.runs.As(owner)
	return &scoped
}

// Team returns the workflow that carries out batches with this Runner's client. Add it to the Teams of a worker's
// agent.Runner, for the batches from [Runner.Start]. A worker takes no others.
func (r *Runner) Team() *agent.Team { return r.workflow.Team() }
