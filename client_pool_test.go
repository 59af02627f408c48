package agx_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/caller"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/pin"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

var threeMembers = agx.Pool{{Model: "a:m", Weight: 5}, {Model: "b:m", Weight: 2}, {Model: "c:m"}}

// spread returns who answers each of 4000 requests.
func (r *poolRig) spread(request func(i int) *agx.Request) (answerers []string) {
	for i := range 4000 {
		answerers = append(answerers, r.answerer(request(i)))
	}
	return answerers
}

func byAffinity(i int) *agx.Request { return turnFor(strconv.Itoa(i)) }

// wantShares allows over six standard deviations, since a request with no conversation draws at random.
func wantShares(t *testing.T, answerers []string, want map[string]float64) {
	t.Helper()
	got := map[string]float64{}
	for _, name := range answerers {
		got[name] += 1 / float64(len(answerers))
	}
	for name, share := range want {
		if math.Abs(got[name]-share) > 0.05 {
			t.Errorf("the shares are %v, want %v", got, want)
		}
	}
}

func TestPoolSharesFollowTheWeights(t *testing.T) {
	for name, request := range map[string]func(int) *agx.Request{
		"by affinity": byAffinity,
		"by opening": func(i int) *agx.Request {
			return &agx.Request{Model: "fast", Messages: []agx.Message{agx.System("Be brief."), agx.User(strconv.Itoa(i))}}
		},
		"embeddings": func(int) *agx.Request { return &agx.Request{Model: "fast", Affinity: "one", Input: []string{"x"}} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newPoolRig(t, pooling(threeMembers...))
			wantShares(t, r.spread(request), map[string]float64{"a": 5.0 / 8, "b": 2.0 / 8, "c": 1.0 / 8})
		})
	}
}

func TestPoolWithinAPoolSplitsItsShare(t *testing.T) {
	r := newPoolRig(t, func(o *agx.Options) {
		o.Aliases = map[string]string{"others": "INNER"}
		o.Pools = map[string]agx.Pool{
			"fast":  {{Model: "a:m"}, {Model: "others", Weight: 3}},
			"inner": {{Model: "a:m"}, {Model: "b:m"}, {Model: "c:m"}},
		}
	})
	wantShares(t, r.spread(byAffinity), map[string]float64{"a": 0.5, "b": 0.25, "c": 0.25})
}

func TestClientsAgreeOnAMemberWhateverTheOrder(t *testing.T) {
	reversed := slices.Clone(threeMembers)
	slices.Reverse(reversed)
	first := newPoolRig(t, pooling(threeMembers...)).spread(byAffinity)
	check.Equal(t, "another client's choices", newPoolRig(t, pooling(reversed...)).spread(byAffinity), first)
	check.Equal(t, "the choices that every release must make", strings.Join(first[:24], ""), "abacacaaaacaaaabcaaaabac")
}

func TestNewMemberTakesOnlyItsShare(t *testing.T) {
	before := newPoolRig(t, pooling(threeMembers[:2]...)).spread(byAffinity)
	after := newPoolRig(t, pooling(threeMembers...)).spread(byAffinity)
	for i := range after {
		if after[i] != "c" {
			check.Equal(t, "the member of a conversation that the new one did not take", after[i], before[i])
		}
	}
}

func TestGrowingHistoryStaysWithItsMember(t *testing.T) {
	r := newPoolRig(t)
	for i := range 20 {
		req := &agx.Request{Model: "fast", Messages: []agx.Message{agx.System("Be brief."), agx.User(strconv.Itoa(i))}}
		req.Messages[1].Content[0].Cache = &agx.Cache{}
		first := r.answerer(req)
		req.Messages[1].Content[0].Cache = nil
		req.Messages = append(req.Messages, agx.Assistant("Yes"), agx.System("Be kind."), agx.User("More"))
		check.Equal(t, "the second turn's member", r.answerer(req), first)
	}
}

func TestStoredConversationStaysWithItsMemberFromTheFirstTurn(t *testing.T) {
	r := newPoolRig(t, neverRetry)
	r.Client = r.With(stores.Open(t, stores.Address(t, "sqlite")).Recorder())
	more := []agx.Message{agx.User("More")}
	var first *agx.Response
	for i := range 12 {
		var err error
		first, err = r.Do(t.Context(), &agx.Request{Model: "fast", Messages: []agx.Message{agx.User(strconv.Itoa(i))}})
		check.NoError(t, err)
		next := &agx.Request{Model: "fast", Conversation: first.Conversation, Messages: more}
		check.Equal(t, "the second turn's member", r.answerer(next), first.Object.Provider)
	}

	r.called()
	r.fail(first.Object.Provider, transient(agx.KindOverloaded, 0))
	check.ErrorIs(t, r.failure(&agx.Request{Conversation: first.Conversation, Messages: more}), agx.KindOverloaded)
	check.Equal(t, "calls when no model is named", r.called(), first.Object.Provider)
}

func TestDefaultPoolIsHeldToAConversationsAddress(t *testing.T) {
	r := newPoolRig(t, func(o *agx.Options) { o.DefaultModel = "fast" })
	req := greeting()
	res, err := r.Do(pin.Pin{Address: "http://b"}.Mark(t.Context()), &req)
	check.NoError(t, err)
	check.Equal(t, "provider", res.Object.Provider, "b")
	_, err = r.Do(pin.Pin{Address: "http://c"}.Mark(t.Context()), &req)
	check.ErrorIs(t, err, pin.ErrMoved)
}

func TestConversationMovesOnFailureAndDoesNotMoveBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPoolRig(t)
		keys := r.keysOnA()
		r.fail("a", transient(agx.KindOverloaded, 0))
		start := time.Now()
		res, err := r.Do(t.Context(), turnFor(keys[0]))
		check.NoError(t, err)
		check.Equal(t, "calls", r.called(), "a b")
		check.Equal(t, "the wait", time.Since(start), 0)
		check.Contains(t, fmt.Sprint(res.Warnings), "m failed (a: overloaded); b:m was tried next")
		r.answerer(turnFor(keys[1]))
		check.Equal(t, "calls while the first cools", r.called(), "b")

		r.fail("a", nil)
		time.Sleep(time.Hour)
		for _, key := range keys[:3] {
			res, err = r.Do(t.Context(), turnFor(key))
			check.NoError(t, err)
			check.Lacks(t, fmt.Sprint(res.Warnings), "fallback")
		}
		check.Equal(t, "calls after it has recovered", r.called(), "b b a")

		r.fail("b", transient(agx.KindServer, 0))
		r.answerer(turnFor(keys[0]))
		r.fail("b", nil)
		r.answerer(turnFor(keys[0]))
		check.Equal(t, "calls after a second failure", r.called(), "b a a")
	})
}

func TestOnlySilentConversationsAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPoolRig(t)
		keys := r.keysOnA()
		r.fail("a", transient(agx.KindRateLimit, time.Minute))
		r.answerer(turnFor(keys[0]))
		for i := range 140_000 { // half of these move, which fills both generations
			if i%10_000 == 0 {
				r.answerer(turnFor(keys[1]))
			}
			r.answerer(turnFor("other " + strconv.Itoa(i)))
		}
		r.fail("a", nil)
		time.Sleep(time.Hour)
		check.Equal(t, "the silent one's member", r.answerer(turnFor(keys[0])), "a")
		check.Equal(t, "the busy one's member", r.answerer(turnFor(keys[1])), "b")
	})
}

func TestOneOwnerDoesNotMoveAnothersConversation(t *testing.T) {
	r := newPoolRig(t)
	answerer := func(owner, key string) string {
		res, err := r.Do(caller.With(t.Context(), caller.Caller{Owner: owner}), turnFor(key))
		check.NoError(t, err)
		return res.Object.Provider
	}
	key := "x"
	for answerer("ann", key) != "a" || answerer("bob", key) != "a" {
		key += "x"
	}
	r.fail("a", &agx.Error{Kind: agx.KindContextLength})
	answerer("ann", key)
	r.fail("a", nil)
	check.Equal(t, "members", answerer("ann", key)+answerer("bob", key), "ba")
}

func reasonedAt(host string) agx.Message {
	thought := agx.Part{Type: agx.PartReasoning, Text: "Hm", Origin: &agx.Origin{API: "test", Host: host, Model: "m"}}
	return turnOf(agx.RoleAssistant, thought, words("Yes"))
}

func TestPoolPrefersTheMakerOfTheNewestReasoning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newPoolRig(t)
		key := r.keysOnA()[0]
		after := func(replies ...agx.Message) string {
			req := turnFor(key)
			for _, reply := range replies {
				req.Messages = append(req.Messages, reply, agx.User("More"))
			}
			return r.answerer(req)
		}
		plain := agx.Assistant("Yes")
		check.Equal(t, "after b's reasoning", after(reasonedAt("a"), reasonedAt("b")), "b")
		check.Equal(t, "after a reply with none", after(reasonedAt("b"), plain), "b")
		check.Equal(t, "after a stranger's", after(reasonedAt("c")), "a")

		r.fail("b", transient(agx.KindOverloaded, 0))
		check.Equal(t, "when the maker fails", after(reasonedAt("b")), "a")
		r.fail("b", nil)
		time.Sleep(time.Hour)
		check.Equal(t, "when it has recovered", after(reasonedAt("b"), plain), "a")
		check.Equal(t, "when another server has moved it", after(reasonedAt("b"), plain, reasonedAt("b")), "b")
	})
}

func TestReasoningIsLeftOutAtAnotherMember(t *testing.T) {
	r := newRig(t, pooling(agx.PoolMember{Model: onClaude}, agx.PoolMember{Model: onResponses, Weight: 1000}))
	req := greeting()
	req.Reasoning = &agx.Reasoning{Effort: "high"}
	first := way{model: onClaude}.succeed(t, r, req)
	req.Messages = slices.Concat(req.Messages, first.Messages, []agx.Message{agx.User("More")})

	req.Model = "fast"
	wire, err := r.Preview(t.Context(), &req)
	check.NoError(t, err)
	check.Contains(t, wire.Body, "signature")
	way{model: "fast"}.succeed(t, r, req)
	check.Contains(t, r.lastBody(), "signature")

	r.sim.Inject(agxtest.Fault{Status: 529})
	res := way{model: "fast", streamed: true}.succeed(t, r, req)
	check.Lacks(t, r.lastBody(), "signature")
	wantWarnings(t, res.Warnings, agx.WarnFallback, agx.WarnReasoningDropped)
}

func TestPoolsNameWorksWhereverAModelsDoes(t *testing.T) {
	r := newPoolRig(t, pooling(agx.PoolMember{Model: "a:m"}, agx.PoolMember{Model: "B:m", Weight: 2}), func(o *agx.Options) {
		o.DefaultModel = "quick"
		o.Aliases = map[string]string{"quick": "Fast", "other": "c:m"}
	})
	check.Equal(t, "names", r.Names(), []string{"fast", "other", "quick"})
	for _, name := range []string{"", "FAST", " quick"} {
		target, err := r.Resolve(name)
		check.NoError(t, err)
		check.Equal(t, "the largest member", target.Pool+" "+target.Provider, "fast b")
		targets, err := r.Targets(name)
		check.NoError(t, err)
		check.Equal(t, "the last member", targets[1:], []agx.Target{target})
		check.Contains(t, "a b", r.answerer(&agx.Request{Model: name, Messages: greeting().Messages}))
	}
	targets, err := r.Targets("other")
	check.NoError(t, err)
	check.Equal(t, "the targets of an alias", len(targets), 1)

	r.fail("c", &agx.Error{Kind: agx.KindQuota})
	check.Contains(t, "a b", r.answerer(&agx.Request{Model: "other", Fallback: []string{"fAst"}, Messages: greeting().Messages}))
}

func TestBadPoolIsRefused(t *testing.T) {
	for want, pools := range map[string]map[string]agx.Pool{
		"Pools.p: a pool needs at least one member":        {"p": {}},
		"Pools.p[1].weight: a weight cannot be negative":   {"p": {{Model: "m"}, {Model: "n", Weight: -1}}},
		"Pools.p[0]: a member needs a model":               {"p": {{Weight: 1}}},
		`Pools.p[0]: no provider is named "ue"`:            {"p": {{Model: "ue:m"}}},
		`Pools.p: "p" leads round in a circle`:             {"p": {{Model: "q"}}, "q": {{Model: "m"}, {Model: "P"}}},
		`Pools.loop: "loop" leads round in a circle`:       {"loop": {{Model: "quick"}}},
		`Pools.Quick: "quick" is also an alias`:            {"Quick": {{Model: "m"}}},
		"Pools.only:m: a pool needs a name with no colon,": {"only:m": {{Model: "m"}}},
	} {
		_, err := agx.NewClient(agx.Options{
			Providers: map[string]agx.Provider{"only": agxtest.Script()},
			Aliases:   map[string]string{"quick": "loop"},
			Pools:     pools,
		})
		check.Contains(t, fmt.Sprint(err), want)
	}
}
