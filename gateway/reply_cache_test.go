package gateway

import (
	"context"
	"net/http"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

func withReplyCache(t *testing.T) func(*setup) {
	return func(s *setup) {
		s.address = stores.Address(t, "sqlite")
		s.client.Middleware = []agx.Middleware{stores.Open(t, s.address).ReplyCache(store.ReplyCacheOptions{})}
	}
}

func (r *result) isHit() bool { return r.ok().header.Get(replyCacheHeader) == "hit" }

func TestAHitInEveryProtocol(t *testing.T) {
	r := newRig(t, withReplyCache(t))
	r.eachTalk(func(t *testing.T, c *talk, _ *api) {
		again := *c
		paid := c.offer("weather").say(t.Name())
		hit := again.offer("weather").say(t.Name())
		check.Equal(t, "hits", []bool{paid.isHit(), hit.isHit()}, []bool{false, true})
		check.Equal(t, "calls to the provider", len(r.provider.take()), 1)
		check.Equal(t, "tool calls", hit.calls, paid.calls)
		check.Equal(t, "stop", hit.stop, paid.stop)
		check.Contains(t, hit.header.Get(modelHeader), ":")

		check.Equal(t, "the next turn", again.answer(hit).text, c.answer(paid).text)
		r.provider.take()
	})
}

func TestWhatTheGatewayCaches(t *testing.T) {
	r := newRig(t, withReplyCache(t))
	ask := func(c caller, more string) *result {
		return c.post("/v1/chat/completions", `{"model":"`+chatModel+`",`+more+`"messages":[`+user("Hello")+`]}`)
	}
	ann := r.as("ann", store.ScopeCall)
	check.Equal(t, "the first", ask(ann, "").isHit(), false)
	check.Equal(t, "cost", ask(ann, "").header.Get(costHeader), "0")
	check.Equal(t, "streamed, with a label", ask(ann, `"stream":true,"user":"u-1",`).isHit(), true)
	check.Equal(t, "another key of the owner's", ask(r.as("ann", store.ScopeCall), "").isHit(), true)
	check.Equal(t, "another owner", ask(r.as("bob", store.ScopeCall), "").isHit(), false)
	check.Equal(t, "a key that AGX does not read", ask(ann, `"frequency_penalty":1,`).isHit(), false)
	check.Equal(t, "no-cache", ask(ann.with("Cache-Control", "max-age=0, No-Cache"), "").isHit(), false)
	ask(ann, `"logprobs":true,`)
	check.Equal(t, "logprobs", ask(ann, `"logprobs":true,`).isHit(), false)

	scopes := []store.KeyScope{store.ScopeCall}
	ask(r.withKey(store.Key{Owner: "ann", Scopes: scopes, Models: []string{claudeModel}}), "").expect(http.StatusForbidden)
	paced := r.withKey(store.Key{Owner: "ann", Scopes: scopes, PerMinute: 1})
	ask(paced, "").ok()
	ask(paced, "").expect(http.StatusTooManyRequests)
	check.NoError(t, r.store.RevokeKey(t.Context(), ann.keyID))
	ask(ann, "").expect(http.StatusUnauthorized)
}

func TestAHitOverTheAPIChargesNoCap(t *testing.T) {
	r := newRig(t, withReplyCache(t))
	ask := func(c caller, more string) *result {
		return c.post("/api/v1/requests", `{"model":"`+claudeModel+`",`+more+`"messages":[`+user("Hello")+`]}`).ok()
	}
	conversation := ask(r.as("ann", store.ScopeCall), "").at("conversation")
	capped := r.withKey(store.Key{Owner: "ann", Scopes: []store.KeyScope{store.ScopeCall}, CapUSD: usd(t, "5")})
	hit := ask(capped, "")
	check.Equal(t, "mark", hit.at("reply_cache_hit"), "true")
	keys, err := r.store.Keys(t.Context())
	check.NoError(t, err)
	for _, key := range keys {
		if key.ID == capped.keyID {
			check.Equal(t, "spent", key.SpentUSD, agx.USD{})
		}
	}

	ask(capped, `"conversation":`+quote(conversation)+",")
	admins := ask(r.as("root", store.ScopeAdmin), `"conversation":`+quote(hit.at("conversation"))+",")
	check.Lacks(t, admins.body, "reply_cache_hit")
}

func TestAGatewayThatStoresNothingCachesNothing(t *testing.T) {
	r := newRig(t, withReplyCache(t), withNoStore)
	for range 2 {
		check.Equal(t, "hit", r.talk(apis[0], claudeModel).say("Hello").isHit(), false)
	}
}

func TestAHitOfMiddlewaresOwnDoesNotMarkAStream(t *testing.T) {
	var screener *agx.Client
	screen := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		if _, err := screener.Do(ctx, &agx.Request{Messages: []agx.Message{agx.User("Is it safe?")}}); err != nil {
			return nil, err
		}
		return next(ctx, req, emit)
	}
	r := newRig(t, withReplyCache(t), func(s *setup) {
		screener = agxtest.Script(agxtest.Reply{Text: "Yes"}).Client().With(s.client.Middleware...)
		s.client.Middleware = append(s.client.Middleware, agx.Middleware{Request: screen})
	})
	ann := r.as("ann", store.ScopeCall)
	isHit := func(text string) bool {
		return ann.post("/v1/chat/completions", `{"model":"`+chatModel+`","stream":true,"messages":[`+user(text)+`]}`).isHit()
	}
	check.Equal(t, "hits", []bool{isHit("One"), isHit("Two"), isHit("Two")}, []bool{false, false, true})
}

func TestATeamGoesPastTheReplyCacheToo(t *testing.T) {
	o := newOffice(t, withReplyCache(t))
	ann := o.as("ann", store.ScopeChat)
	callsOfAChat := func(c caller) int {
		first := c.post("/v1/responses", `{"model":"team:desk","input":"One"}`).ok()
		c.post("/v1/responses", `{"model":"team:desk","input":"Two","previous_response_id":`+quote(first.at("id"))+`}`).ok()
		return len(o.provider.take())
	}
	got := []int{callsOfAChat(ann), callsOfAChat(ann), callsOfAChat(ann.with("Cache-Control", "no-cache"))}
	check.Equal(t, "calls to the provider", got, []int{2, 0, 2})
}
