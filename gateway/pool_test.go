package gateway

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

// accountsOf returns how many accounts some requests went to.
func accountsOf(requests []wire) int {
	accounts := map[string]bool{}
	for _, request := range requests {
		accounts[request.account()] = true
	}
	return len(accounts)
}

func TestBalancingDoesNotSpoilThePromptCache(t *testing.T) {
	r := newRig(t, withNoStore)
	ann := r.as("ann")
	keyed := func(from *api, header string) func(string) *talk {
		return func(session string) *talk { return ann.with(header, session).talk(from, "claudes") }
	}
	inBody := func(from *api, format string) func(string) *talk {
		return func(session string) *talk { return ann.talk(from, "claudes").set(fmt.Sprintf(format, session)) }
	}
	ways := map[string]func(session string) *talk{
		"x-claude-code-session-id": keyed(viaMessages, "X-Claude-Code-Session-Id"),
		"session-id":               keyed(viaResponses, "Session-Id"),
		"x-session-affinity":       keyed(viaChat, "X-Session-Affinity"),
		"prompt_cache_key":         inBody(viaResponses, `"prompt_cache_key":%q`),
		"metadata.user_id":         inBody(viaMessages, `"metadata":{"user_id":%q}`),
		"the opening":              func(session string) *talk { return ann.talk(viaChat, "claudes").add(user(session)) },
	}
	for name, begin := range ways {
		for i := range 8 {
			begin("one").add(user(strconv.Itoa(i))).try().ok()
		}
		check.Equal(t, "accounts for one conversation, by "+name, accountsOf(r.provider.take()), 1)

		for i := range 8 {
			begin(strconv.Itoa(i)).add(user("Hello")).try().ok()
		}
		check.Equal(t, "accounts for many conversations, by "+name, accountsOf(r.provider.take()), 2)
	}
}

func toldToWait(seconds string) agxtest.Fault {
	return agxtest.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {seconds}}}
}

func TestACooldownHoldsAndSaysWhenToReturn(t *testing.T) {
	t.Parallel()
	eachAPI(t, func(t *testing.T, from *api) {
		r := openRig(t)
		ann := r.as("ann")
		r.provider.sim.Inject(toldToWait("900"))
		ann.talk(from, "claudes").say("Hello")
		r.provider.take()
		for i := range 8 {
			ann.talk(from, "claudes").say(strconv.Itoa(i))
		}
		check.Equal(t, "accounts while one cools", accountsOf(r.provider.take()), 1)

		r.provider.sim.Inject(toldToWait("600"), toldToWait("900"))
		res := ann.talk(from, "claudes").add(user("Hello")).try()
		res.refused(http.StatusTooManyRequests, from == viaMessages)
		seconds, err := strconv.Atoi(res.header.Get("Retry-After"))
		check.NoError(t, err)
		if seconds < 1 || seconds > 600 {
			t.Errorf("Retry-After is %d, want the time until the first member is back", seconds)
		}
		message := ann.talk(from, "claudes").add(user("Hello")).refused(http.StatusTooManyRequests)
		check.Contains(t, message, "every member of the pool claudes is cooling down")
		check.Lacks(t, message, "failed too", "provider")
	})
}

func TestAClientsMistakeCoolsNoMember(t *testing.T) {
	r := newRig(t)
	ann := r.as("ann")
	spent := r.withKey(store.Key{Owner: "ann", CapUSD: usd(t, "0.000000001")})
	spent.talk(viaChat, claudeModel).say("Hello")
	eachAPI(t, func(t *testing.T, from *api) {
		r.provider.take()
		for range 4 {
			r.provider.sim.Inject(agxtest.Fault{Status: http.StatusBadRequest})
			ann.in(t).talk(from, "claudes").add(user("Hello")).refused(http.StatusBadRequest)
			check.Contains(t, spent.talk(from, "claudes").add(user("Hello")).try().at("error.message"), "cap")
		}
		ann.in(t).talk(from, "claudes").say("Hello")
		sent := r.provider.take()
		check.Equal(t, "requests", len(sent), 5)
		check.Equal(t, "accounts", accountsOf(sent), 1)
	})
}

func TestAKeysModelListHoldsForAliasesPoolsAndCounts(t *testing.T) {
	r := newRig(t)
	ann := r.withKey(store.Key{Owner: "ann", Models: []string{"west:" + claudeModel}})
	eachAPI(t, func(t *testing.T, from *api) {
		for _, path := range []string{from.path, countPaths[from]} {
			if path == "" {
				continue
			}
			for _, model := range []string{"smart", "SMART", "lunas", "mixed", "east:" + claudeModel, " " + claudeModel} {
				res := ann.in(t).post(path, ann.talk(from, model).add(user("Hello")).body())
				check.Contains(t, res.refused(http.StatusForbidden, from == viaMessages), "may not use")
			}
			check.Equal(t, "requests", len(r.provider.take()), 0)

			for i := range 8 {
				ann.in(t).post(path, ann.talk(from, "claudes").add(user(strconv.Itoa(i))).body()).ok()
				check.Equal(t, "the member", r.provider.last(t).account(), "west")
			}
		}
	})
}

func TestAPoolInAKeysListAllowsItsMembersThroughItAlone(t *testing.T) {
	r := newRig(t, func(s *setup) { s.client.Aliases["quick"] = "claudes" })
	ann := r.withKey(store.Key{Owner: "ann", Models: []string{"claudes", "luna*"}})
	check.Equal(t, "the models", ann.models(), []string{"claudes", "quick"})

	for _, path := range []string{viaMessages.path, countPaths[viaMessages]} {
		ask := func(model string) *result { return ann.post(path, ann.talk(viaMessages, model).add(user("Hi")).body()) }
		ask("claudes").ok()
		ask("quick").ok()
		check.Contains(t, ask("east:"+claudeModel).refused(http.StatusForbidden, true), "checked after aliases")
		check.Contains(t, ask("lunas").refused(http.StatusForbidden, true), "the pool lunas")
	}
}
