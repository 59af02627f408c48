package server

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

const userKeys = "/api/v1/user-keys"

func (c caller) mint(body string) caller {
	c.t.Helper()
	key := c.post(userKeys, body).want(201)
	user := c.with("Authorization", "Bearer "+key.Get("secret").Text())
	user.keyID = key.Get("id").Text()
	return user
}

// endUsers returns a rig, and a way to get an end user's caller with a fixed plan, for each of the two ways to have one.
func endUsers(t *testing.T, test func(t *testing.T, r *rig, user func(name, models string) caller)) {
	for _, engine := range stores.Engines {
		t.Run("a minted key on "+engine, func(t *testing.T) {
			t.Parallel()
			r := openRig(t, stores.Address(t, engine))
			backEnd := r.as("shop", "mint", "call", "approve")
			test(t, r, func(name, models string) caller {
				return backEnd.mint(`{"user":"` + name + `","teams":["payer","chat"],"models":["` + models + `"],"values":{"plan":"free"}}`)
			})
		})
		t.Run("a sign-in on "+engine, func(t *testing.T) {
			t.Parallel()
			r := openRig(t, stores.Address(t, engine), func(o *Options) {
				o.SignIn = func(r *http.Request) (Caller, error) {
					return Caller{
						Owner: "shop/" + r.Header.Get("User"), Teams: []string{"payer", "chat"},
						Models: []string{r.Header.Get("Models")}, Values: map[string]string{"plan": "free"},
					}, nil
				}
			})
			test(t, r, func(name, models string) caller { return r.with("User", name).with("Models", models) })
		})
	}
}

func TestAnEndUserCanOnlyChat(t *testing.T) {
	endUsers(t, func(t *testing.T, r *rig, user func(name, models string) caller) {
		r.work()
		ann := user("ann", claudeModel)
		path := ann.start("payer")
		run := ann.await(path, agent.StatusWaiting)
		conversation := run.Get("conversation").Text()

		// She cannot approve.
		for _, verb := range []string{"/approve", "/deny", "/settle", "/resume", "/signal", "/fork"} {
			ann.post(path+verb, "").wantError(403, agx.KindPermission)
		}
		call := string(run.Get("waiting").First().Get("call"))
		ann.post(path+"/messages", `{"text":"approve","call":`+call+`}`).wantError(409, httpapi.KindConflict)
		ann.post(userKeys, `{"user":"me","scopes":["approve"]}`).wantError(403, agx.KindPermission)
		check.Equal(t, "payments", r.paid.Load(), 0)

		// She cannot set values, fixed or not.
		for _, more := range []string{`"values":{"plan":"gold"}`, `"values":{"role":"boss"}`} {
			ann.post(runs, `{"team":"chat","prompt":"Hi",`+more+`}`).wantError(403, agx.KindPermission)
			ann.post(path+"/messages", `{"text":"Hi",`+more+`}`).wantError(403, agx.KindPermission)
		}
		stored, err := r.runner.Get(t.Context(), run.Get("id").Text())
		check.NoError(t, err)
		check.Equal(t, "values", stored.Values, map[string]string{"plan": "free", access.OwnerValue: "shop/ann"})

		// She cannot reach another team or model.
		calls := len(r.sim.Requests())
		ann.post(runs, `{"team":"unsure","prompt":"Hi"}`).wantError(403, agx.KindPermission)
		ann.post(requests, ask(claudeModel, "Hi")).wantError(403, agx.KindPermission)
		check.Lacks(t, ann.get("/api/v1/teams").Value, "unsure")
		others, err := r.runner.As("shop/ann").Start(t.Context(), agent.Input{Team: "unsure", Prompt: "Go."})
		check.NoError(t, err)
		eventually(t, "the other team's run waits", func() bool {
			run, err := r.runner.Get(t.Context(), others.ID)
			return err == nil && run.Status == agent.StatusWaiting
		})
		ann.post(runs+"/"+others.ID+"/messages", `{"text":"Hi"}`).wantError(403, agx.KindPermission)
		ann.post(runs+"/"+others.ID+"/cancel", "").wantError(403, agx.KindPermission)
		ann.post(runs, `{"team":"chat","prompt":"Hi","conversation":"`+others.Conversation+`"}`).wantError(403, agx.KindPermission)
		check.Lacks(t, ann.get(runs).want(200).Value, others.ID)
		cy := user("cy", openAIModel)
		check.Contains(t, cy.await(cy.start("chat"), agent.StatusFailed).Value, "may not use "+claudeModel)
		check.Equal(t, "calls to providers", len(r.sim.Requests()), calls+1)

		// Nobody else reaches her data.
		bob := user("bob", claudeModel)
		for _, rt := range r.server.routes() {
			a := bob.reach(rt, belongings{conversation: conversation, run: stored.ID})
			if strings.Contains(rt.Pattern, "{id}") && a.status != 403 && a.status != 404 {
				t.Errorf("%s: status %d", rt.Pattern, a.status)
			}
			if a.status == 200 {
				check.Lacks(t, a.Value, conversation, stored.ID, "shop/ann")
			}
		}
	})
}

func TestAnEndUserSeesOnlyWhatWasSaid(t *testing.T) {
	endUsers(t, func(t *testing.T, r *rig, user func(name, models string) caller) {
		r.work()
		ann := user("ann", claudeModel)
		path := ann.start("payer")
		waiting := ann.await(path, agent.StatusWaiting)
		_, err := r.runner.Decide(t.Context(), waiting.Get("id").Text(), agent.Decision{Action: agent.Approve, By: "a manager"})
		check.NoError(t, err)
		run := ann.await(path, agent.StatusCompleted)

		seen := string(waiting.Value) + string(run.Value) + string(ann.get(runs).Value)
		seen += string(ann.get("/api/v1/conversations/" + run.Get("conversation").Text()).want(200).Value)
		events := ann.get(path + "/events").until(agent.RunEnded)
		for _, ev := range events {
			seen += string(ev.Value)
		}
		check.Equal(t, "events", len(events), run.Get("sequence").Count())
		check.Contains(t, seen, "Go on", `"waits_for":"approval"`)
		check.Lacks(t, seen, `"amount"`, `\"amount\"`, `"tool_result"`, `"tool_call"`, "a manager", `"free"`)
		ann.get("/api/v1/conversations?q=paid").wantError(403, agx.KindPermission)
		ann.get("/api/v1/usage?by=metadata.risk").wantError(403, agx.KindPermission)
	})
}

func TestAMintedKeyHasNothingThatItsParentLacks(t *testing.T) {
	r := newRig(t)
	r.post(userKeys, `{"user":"ann"}`).wantError(403, agx.KindPermission) // no key would be checked here
	backEnd := r.withKey(store.Key{
		Owner: "shop", Scopes: []store.KeyScope{"mint", "call"},
		Teams: []string{"chat"}, Models: []string{claudeModel}, Values: map[string]string{"shop": "acme"},
	})
	for _, more := range []string{`"scopes":["approve"]`, `"scopes":["mint"]`, `"scopes":["admin"]`, `"teams":["payer"]`, `"values":{"shop":"globex"}`} {
		backEnd.post(userKeys, `{"user":"ann",`+more+`}`).wantError(403, agx.KindPermission)
	}
	for _, body := range []string{`{}`, `{"user":"a/b"}`, `{"user":"ann","expires_in":"25h"}`, `{"user":"ann","scopes":["root"]}`,
		`{"user":"ann","cap_usd":0}`, `{"user":"ann","teams":[]}`, `{"user":"ann","teams":["chta"]}`, `{"user":"` + strings.Repeat("a", 257) + `"}`} {
		backEnd.post(userKeys, body).wantError(400, agx.KindInvalidInput)
	}

	ann := backEnd.mint(`{"user":"ann","scopes":["call"],"models":["*"]}`)
	ann.post(requests, ask(openAIModel, "Hi")).wantError(403, agx.KindPermission)
	ann.post(runs, `{"prompt":"Hi","values":{"shop":"globex"}}`).wantError(403, agx.KindPermission)
	run := ann.post(runs, `{"prompt":"Hi","values":{"page":"cart"}}`).want(202)
	check.Contains(t, run.Value, `"team":"chat"`, `"shop":"acme"`, `"page":"cart"`, `"owner":"shop/ann"`)

	keys, err := r.store.Keys(t.Context())
	check.NoError(t, err)
	check.Equal(t, "listed keys", len(keys), 1)
	r.revoke(backEnd)
	ann.get(runs).wantError(401, agx.KindAuthentication)
}

func TestAMintedSecretIsNotStoredForARepeat(t *testing.T) {
	r := newRig(t)
	backEnd := r.as("shop", "mint").with(httpapi.KeyHeader, "once")
	backEnd.post(userKeys, `{"user":"ann"}`).want(201)
	backEnd.post(userKeys, `{"user":"ann"}`).wantError(409, httpapi.KindConflict)
}

func TestARunOutlivesItsUsersKey(t *testing.T) {
	r := newRig(t)
	backEnd := r.as("shop", "mint", "approve")
	ann := backEnd.mint(`{"user":"ann","expires_in":"2s"}`)
	path := ann.start("chat")
	eventually(t, "the key has expired", func() bool {
		time.Sleep(50 * time.Millisecond)
		return ann.get(path).status == 401
	})
	r.work()
	backEnd.mint(`{"user":"ann"}`).await(path, agent.StatusCompleted)
}

func TestCapsHoldOverAllOfAUsersKeys(t *testing.T) {
	tiny := agx.Dollars(0.000001)
	limits := Caller{Owner: "ann", Scopes: []store.KeyScope{"call"}, CapUSD: tiny}
	for name, nextCaller := range map[string]func(*testing.T) func() caller{
		"the back end's": func(t *testing.T) func() caller {
			backEnd := newRig(t, paying).withKey(store.Key{Owner: "shop", Scopes: []store.KeyScope{"mint", "call"}, CapUSD: tiny})
			return func() caller { return backEnd.mint(`{"user":"ann","scopes":["call"],"cap_usd":100}`) }
		},
		"a sign-in's": func(t *testing.T) func() caller {
			r := newRig(t, paying, func(o *Options) {
				o.SignIn = func(r *http.Request) (Caller, error) {
					caller := limits
					caller.Models = []string{"*", r.Header.Get("Also")}
					if r.Header.Get("Uncapped") != "" {
						caller.CapUSD = agx.USD{}
						caller.PerMinute = 100
					}
					return caller, nil
				}
			})
			also := ""
			return func() caller {
				also += "x"
				return r.with("Also", also)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			next := nextCaller(t)
			next().post(requests, ask("script", "Hi")).want(200)
			next().with("Uncapped", "yes").get(runs).want(200)
			check.Contains(t, next().post(requests, ask("script", "Hi")).Value, "has spent its cap")
		})
	}
}

// paying gives a rig a model whose calls count as real spend.
func paying(o *Options) {
	script := agxtest.Script(agxtest.Reply{Text: "One"}, agxtest.Reply{Text: "Two"})
	script.Info.Price = &agx.Price{Rates: agx.Rates{Input: new(agx.Dollars(5)), Output: new(agx.Dollars(5))}}
	o.Client = script.Client()
}

func TestMessagesOverHTTP(t *testing.T) {
	r := newRig(t)
	r.work()
	first, err := r.runner.Run(t.Context(), agent.Input{Team: "chat", Prompt: "One"})
	check.NoError(t, err)

	path := runs + "/" + first.ID + "/messages"
	r.post(path, `{}`).wantError(400, agx.KindInvalidInput)
	r.post(path, `{"text":"x","files":["/etc/hostname"]}`).wantError(400, agx.KindInvalidInput)
	once := r.with(httpapi.KeyHeader, "second")
	second := once.upload(path, field{"request", `{"text":"Two"}`}, field{"files", pixel}).want(202).Get("id").Text()
	r.await(runs+"/"+second, agent.StatusCompleted)
	check.Equal(t, "a repeat", once.upload(path, field{"request", `{"text":"Two"}`}, field{"files", pixel}).want(202).Get("id").Text(), second)
	check.Equal(t, "length", r.get("/api/v1/conversations/"+first.Conversation).Get("length").Count(), 4)
}

func TestAMessagePutsItsRunUnderItsOwnKey(t *testing.T) {
	r := newRig(t)
	r.work()
	backEnd := r.as("shop", "mint")
	staff := backEnd.mint(`{"user":"ann","values":{"role":"staff"}}`)
	waiting := staff.start("payer")
	staff.await(waiting, agent.StatusWaiting)
	ended := staff.start("chat")
	staff.await(ended, agent.StatusCompleted)
	r.revoke(staff)

	narrow := backEnd.mint(`{"user":"ann","models":["other"]}`)
	narrow.post(waiting+"/messages", `{"text":"Hello?"}`).want(202)
	check.Contains(t, narrow.await(waiting, agent.StatusFailed).Value, "may not use")

	// The run goes on under the next key, with its call, and the next run has none of the first key's values.
	ann := backEnd.mint(`{"user":"ann"}`)
	ann.post(waiting+"/messages", `{"text":"Hello?"}`).want(202)
	ann.await(waiting, agent.StatusWaiting)
	next, err := r.runner.Get(t.Context(), ann.post(ended+"/messages", `{"text":"More"}`).want(202).Get("id").Text())
	check.NoError(t, err)
	check.Equal(t, "values", next.Values, map[string]string{access.OwnerValue: "shop/ann"})
}

func TestABackEndSeesOnlyItsOwnUsers(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			r := openRig(t, stores.Address(t, engine))
			r.work()
			backEnd := r.as("café", "mint", "approve")
			ann := backEnd.mint(`{"user":"ann"}`)
			path := ann.start("payer")
			id := ann.await(path, agent.StatusWaiting).Get("id").Text()

			for _, other := range []caller{r.as("café", "approve"), r.as("caf", "mint", "approve"), r.as("caf_", "mint", "approve")} {
				check.Lacks(t, string(other.get(runs).Value)+string(other.get("/api/v1/usage?by=owner").Value), id, "ann")
				other.post(path+"/approve", "").wantError(404, agx.KindNotFound)
			}
			check.Contains(t, backEnd.get(runs+"?status=waiting").Value, id, "amount")
			check.Contains(t, backEnd.get("/api/v1/usage?by=owner").Value, "café/ann")
			backEnd.post(path+"/approve", "").want(200)
			ann.await(path, agent.StatusCompleted)
		})
	}
}

func TestABackEndSpeaksInItsUsersName(t *testing.T) {
	r := newRig(t)
	r.work()
	backEnd := r.as("shop", "mint", "call")
	ann := backEnd.mint(`{"user":"ann","values":{"plan":"free"}}`)
	path := ann.start("chat")
	conversation := ann.await(path, agent.StatusCompleted).Get("conversation").Text()

	for _, c := range []struct{ path, body, plan string }{
		{path + "/messages", `{"text":"More"}`, "free"},
		{path + "/messages", `{"text":"More","values":{"plan":"gold"}}`, "gold"},
		{runs, `{"team":"chat","prompt":"More","values":{"plan":"new"},"conversation":"` + conversation + `"}`, "new"},
	} {
		run := backEnd.await(runs+"/"+backEnd.post(c.path, c.body).want(202).Get("id").Text(), agent.StatusCompleted)
		check.Contains(t, run.Get("values"), `"agx_owner":"shop/ann"`, `"plan":"`+c.plan+`"`)
	}
}

func TestAMessageLiftsALimitThatItsSenderNoLongerHas(t *testing.T) {
	r := newRig(t, func(o *Options) {
		o.SignIn = func(r *http.Request) (Caller, error) {
			return Caller{Owner: "ann", Models: r.Header.Values("Model")}, nil
		}
	})
	path := r.with("Model", "other").start("chat")
	r.post(path+"/messages", `{"text":"Hello?"}`).want(202)
	r.work()
	r.await(path, agent.StatusCompleted)
}
