package agent

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/durable"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

const (
	defaultLease = 15 * time.Second
	defaultGrace = 20 * time.Second
)

// Options configures a Runner. Store is always needed. A Runner with nothing
// else can read runs, decide on them and cancel them, but not work on them.
type Options struct {
	// Client makes the model calls, and is needed if a team has agents or a workflow asks a model.
	// It needs no recorder: the Runner stores each call with its run.
	Client *agx.Client
	// Store holds the runs. The Runner does not close it.
	Store *store.Store
	// Teams lists those that it can run, each with a name of its own. They must not be changed afterwards.
	Teams []*Team
	// Hooks guard and watch every run that this Runner works on.
	Hooks Hooks
	// Lease is how long a process that has gone silent keeps a run, before another may take it over. A shorter
	// one recovers sooner from a lost machine, but a pause of that length loses the run. The default is 15 seconds.
	Lease time.Duration
	// Grace is how long running tools get to finish once the context ends, or their run is cancelled. A write to a
	// store that is failing is tried again for as long, and its last attempt may take longer. The default is 20 seconds.
	Grace time.Duration
}

// Runner starts runs, resumes them and takes decisions on them. It keeps no state of its own, so any number of
// Runners and processes can share a store. It is safe for concurrent use, and needs no closing.
//
// Every method that takes a run's id fails with store.ErrNotFound if there is no such run.
type Runner struct {
	client *agx.Client
	store  *store.Store
	teams  map[string]*Team
	hooks  Hooks
	terms  durable.Terms
}

// NewRunner returns a Runner, or the first error of [Team.Validate]. It does no work until it is asked to.
func NewRunner(opts Options) (*Runner, error) {
	hasAgents := func(team *Team) bool { return team == nil || !team.isWorkflow() }
	if opts.Store == nil || (opts.Client == nil && slices.ContainsFunc(opts.Teams, hasAgents)) {
		return nil, errs.Invalid("", "a runner needs a store, and a client for its teams")
	}
	r := &Runner{store: opts.Store, teams: map[string]*Team{}, hooks: opts.Hooks}
	r.terms = durable.Terms{
		DB:       r.db(),
		Duration: cmp.Or(max(opts.Lease, 0), defaultLease),
		Grace:    cmp.Or(opts.Grace, defaultGrace),
	}
	if opts.Client != nil {
		r.client = opts.Client.With(access.RunGuard(r.db()), store.Observe(collectCall))
	}

	for _, team := range opts.Teams {
		if team == nil || r.teams[team.name()] != nil {
			return nil, errs.Invalid("Teams", "each team needs a name of its own")
		}
		if err := team.Validate(); err != nil {
			return nil, err
		}
		r.teams[team.name()] = team
	}
	return r, nil
}

func (r *Runner) db() *storage.DB      { return storage.Of(r.store) }
func (r *Runner) scope() storage.Scope { return storage.ScopeOf(r.store) }

// As returns a Runner that sees only one owner's runs, and starts runs as that owner. One for each user is cheap.
func (r *Runner) As(owner string) *Runner {
	scoped := *r
	scoped.store = r.store.As(owner)
	return &scoped
}

// Store returns the store that holds the runs, as this Runner's owner sees it.
func (r *Runner) Store() *store.Store { return r.store }

// Teams returns the names of the runner's teams, sorted.
func (r *Runner) Teams() []string { return slices.Sorted(maps.Keys(r.teams)) }

// Workflows returns those of the names from [Runner.Teams] that are workflows', sorted.
func (r *Runner) Workflows() []string {
	return slices.DeleteFunc(r.Teams(), func(name string) bool { return !r.teams[name].isWorkflow() })
}

// TeamVersion returns a digest of a team's definition, as in Run.TeamVersion, or "" if the runner has no such team.
func (r *Runner) TeamVersion(name string) string {
	if team := r.teams[name]; team != nil {
		return team.definition().version()
	}
	return ""
}

// team finds a team by name. A runner's only team needs none.
func (r *Runner) team(name string) (*Team, error) {
	if name == "" && len(r.teams) == 1 {
		name = r.Teams()[0]
	}
	if team := r.teams[name]; team != nil {
		return team, nil
	}
	return nil, errs.Invalid("team", "there is no team %q here%s", name, textx.Suggest(name, r.Teams()))
}
