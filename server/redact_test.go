package server

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/store"
)

// allOfRun returns all that a caller can read of a run, with its events up to one.
func (c caller) allOfRun(path string, last agx.EventName) string {
	run := c.get(path).want(200)
	conversation := conversations + "/" + run.Get("conversation").Text()
	all := []string{string(run.Value)}
	for _, other := range []string{runs, conversation, conversation + "?media=links"} {
		all = append(all, string(c.get(other).want(200).Value))
	}
	for _, e := range c.get(path + "/events").until(last) {
		all = append(all, string(e.Value))
	}
	return strings.Join(all, "\n")
}

func TestFallbackDoesNotQuoteTheServersOwnError(t *testing.T) {
	failOnClaude := func(ctx context.Context, call agx.Call, next nextCall) (*agx.Response, error) {
		if call.Model == claudeModel {
			return nil, errors.New(private + "); and\nmore")
		}
		return next(ctx)
	}
	r := newRig(t, withMiddleware(agx.Middleware{Call: failOnClaude}))
	const fallback = `"fallback":["` + openAIModel + `"]`

	res := r.post(requests, ask("smart", "Hi", fallback)).want(200)
	check.Contains(t, res.Get("warnings"), "internal); "+openAIModel+" was tried next")
	seen := string(res.Value) + string(r.get(conversations+"/"+res.Get("conversation").Text()).Value)
	seen += string(r.post(requests, ask("smart", "Hi", fallback, streamed)).last().Value)
	for _, fault := range []agxtest.Fault{{Status: 500}, {Break: agxtest.BreakReset, After: 4}} {
		r.sim.Inject(fault)
		seen += string(r.post(requests, ask("smart", "Hi", fallback)).want(502).Value)
	}
	r.sim.Inject(agxtest.Fault{Break: agxtest.BreakReset, After: 6})
	seen += string(r.post(requests, ask("smart", "Hi", fallback, streamed)).last().Value)
	check.Lacks(t, seen, private)
	check.Lacks(t, seen, "more")
}

func TestDelayedRunHidesTheStoresError(t *testing.T) {
	r := newRig(t, withMiddleware(failingEarly(func() error { return errs.Store(errors.New(private)) })["call middleware"]))
	r.work()
	run := r.start("chat")
	r.get(run + "/events").until(agent.RunDelayed)
	seen := r.allOfRun(run, agent.RunDelayed)
	check.Contains(t, seen, httpapi.StoreFailed)
	check.Lacks(t, seen, private)
}

func unreachableTools(context.Context) ([]*agent.Tool, func(), error) {
	return nil, nil, errors.New(private)
}

func TestOnlyAnAdminSeesWhySetupFailed(t *testing.T) {
	r := newRig(t)
	team := &agent.Team{Name: "t", Agents: []*agent.Agent{{Model: "smart", Toolsets: []agent.Toolset{unreachableTools}}}}
	runner, err := agent.NewRunner(agent.Options{Client: r.server.opts.Client, Store: r.store, Teams: []*agent.Team{team}})
	check.NoError(t, err)
	run, _ := runner.As("acme").Run(t.Context(), agent.Input{Prompt: "Hi"})

	seen := r.as("acme").allOfRun(runs+"/"+run.ID, theEnd)
	check.Contains(t, seen, httpapi.SetupFailed)
	check.Lacks(t, seen, private)
	check.Contains(t, r.as("root", "admin").get(runs+"/"+run.ID).Value, private)
}

// The database's own errors name the missing table here, as they would an address.
func TestDatabasesWordsReachOnlyTheLog(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		acme := r.as("acme", "call", "approve")
		capped := r.withKey(store.Key{Owner: "acme", CapUSD: agx.Dollars(5)})
		b := belongings{conversation: acme.post(requests, ask("smart", "Hi")).Get("conversation").Text()}
		b.run = strings.TrimPrefix(acme.start("chat"), runs+"/")

		for _, table := range []string{"agx_calls", "agx_reservations", "agx_messages", "agx_entries", "agx_idempotency"} {
			r.execute("ALTER TABLE " + table + " RENAME TO away")
			var seen []byte
			for _, rt := range r.server.routes() {
				if !strings.HasSuffix(rt.Pattern, "/events") && !strings.HasPrefix(rt.Pattern, http.MethodDelete) {
					seen = append(seen, acme.keyed(table+rt.Pattern).reach(rt, b).Value...)
				}
			}
			for _, c := range []caller{acme, capped} {
				a := c.post(requests, ask("smart", "Hi", streamed))
				seen = append(seen, a.Value...)
				if a.lines != nil {
					seen = append(seen, a.last().Value...)
				}
			}
			r.execute("ALTER TABLE away RENAME TO " + table)
			check.Lacks(t, seen, table)
			check.Contains(t, r.log.String(), table)
		}
	})
}
