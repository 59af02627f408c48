package agent

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/store"
)

// Options configures a Runner. Store is always needed, and Client and Teams to work on runs.
type Options struct {
	// Client needs no recorder: the Runner stores each call with its run.
	Client *agx.Client
	Store  *store.Store
	Teams  []*Team
	Hooks  Hooks
	// Lease is how long a silent process keeps a run. The default is 15 seconds.
	Lease time.Duration
	// Grace is how long running tools get to finish once the context ends. The default is 20 seconds.
	Grace time.Duration
}

// Runner starts runs, resumes them and takes decisions on them. It is safe for concurrent use.
type Runner struct {
	client       *agx.Client
	store        *store.Store
	teams        map[string]*Team
	hooks        Hooks
	lease, grace time.Duration
}

// NewRunner checks the teams and returns a Runner.
func NewRunner(opts Options) (*Runner, error) {
	if opts.Store == nil || (opts.Client == nil && len(opts.Teams) > 0) {
		return nil, invalid("", "a runner needs a store, and a client for its teams")
	}
	r := &Runner{
		store: opts.Store, teams: map[string]*Team{}, hooks: opts.Hooks,
		lease: cmp.Or(max(opts.Lease, 0), 15*time.Second), grace: cmp.Or(opts.Grace, 20*time.Second),
	}
	if opts.Client != nil {
		r.client = opts.Client.With(access.Guard(r.db()), store.Observe(collectCall))
	}
	for _, team := range opts.Teams {
		if team == nil || r.teams[team.name()] != nil {
			return nil, invalid("Teams", "each team needs a name of its own")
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

// As returns a Runner that sees only one owner's runs, and starts runs as that owner.
func (r *Runner) As(owner string) *Runner {
	scoped := *r
	scoped.store = r.store.As(owner)
	return &scoped
}

// Store returns the store that holds the runs.
func (r *Runner) Store() *store.Store { return r.store }

// Teams returns the names of the runner's teams.
func (r *Runner) Teams() []string { return slices.Sorted(maps.Keys(r.teams)) }

func (r *Runner) team(name string) (*Team, error) {
	if name == "" && len(r.teams) == 1 {
		name = r.Teams()[0]
	}
	if team := r.teams[name]; team != nil {
		return team, nil
	}
	return nil, invalid("team", "there is no team %q here%s", name, textx.Suggest(name, r.Teams()))
}

// checkModels refuses, before any money is spent, a model that cannot be reached or held to a dollar limit.
func (r *Runner) checkModels(team *Team, limits Limits) error {
	for _, a := range team.members() {
		for _, model := range append([]string{a.Model, cmp.Or(team.Transcriber, a.Model)}, a.Fallback...) {
			target, err := r.client.Resolve(model)
			if err != nil {
				return invalid(team.nameOf(a), "%s", agx.AsError(err).Message)
			}
			if !limits.USD.IsZero() && target.Info.Price == nil {
				return invalid("limits.usd", "%s has no price, so a dollar limit cannot hold; give it one under models in agx.yaml", target.Model)
			}
		}
	}
	return nil
}
