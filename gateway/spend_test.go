package gateway

import (
	"net/http"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

// eachStorage runs a test on a gateway that stores, and on one that does not.
func eachStorage(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	t.Run("stored", func(t *testing.T) { test(t, openRig(t)) })
	t.Run("not stored", func(t *testing.T) { test(t, openRig(t, withNoStore)) })
}

// withTinyCap returns a caller whose first call uses up its cap.
func (r *rig) withTinyCap() caller {
	return r.withKey(store.Key{Owner: "ann", CapUSD: usd(r.t, "0.000000001")})
}

func (r *rig) spentBy(c caller) string {
	key, err := r.store.Key(r.t.Context(), c.keyID)
	check.NoError(r.t, err)
	return key.SpentUSD.String()
}

func TestASpentCapHasTheFormThatClientsDoNotRetry(t *testing.T) {
	eachStorage(t, func(t *testing.T, r *rig) {
		eachAPI(t, func(t *testing.T, from *api) {
			c := r.withTinyCap().in(t).talk(from, "claudes")
			cost := c.say("Hello").header.Get(costHeader)
			check.Equal(t, "spent", r.spentBy(c.caller), cost)
			r.provider.take()

			res := c.streamed(true).add(user("More")).try()
			if from == viaMessages {
				res.refused(http.StatusPaymentRequired, true)
			} else {
				res.refused(http.StatusTooManyRequests, false)
				check.Equal(t, "type", res.at("error.type"), "insufficient_quota")
				check.Equal(t, "code", res.at("error.code"), "insufficient_quota")
			}
			check.Equal(t, "X-Should-Retry", res.header.Get("X-Should-Retry"), "false")
			check.Lacks(t, res.body, "the gateway's provider")
			check.Equal(t, "requests", len(r.provider.take()), 0)
		})
	})
}

func TestParallelCallsDoNotAllPassTheBudgetCheck(t *testing.T) {
	eachStorage(t, func(t *testing.T, r *rig) {
		eachAPI(t, func(t *testing.T, from *api) {
			c := r.withTinyCap().in(t).talk(from, claudeModel).add(user("Hello"))
			held := r.provider.hold(t)
			first, _ := c.start(from.path, c.body())
			<-held.reached

			second := c.try()
			check.Contains(t, second.refused(http.StatusTooManyRequests, from == viaMessages), "cap")
			check.Equal(t, "type, while the cap is only reserved", second.at("error.type"), "rate_limit_error")
			held.open()
			first().ok()
			check.Equal(t, "requests", len(r.provider.take()), 1)
			r.awaitIdle()
		})
	})
}

func TestAHangUpIsNeitherFreeNorOvercharged(t *testing.T) {
	r := newRig(t)
	eachPair(t, func(t *testing.T, from, to *api) {
		model := to.model
		if to == viaChat {
			model = "openai-chat:" + openAIModel // a key with a cap needs a model with a price
		}
		for _, how := range []agxtest.Break{agxtest.BreakStall, agxtest.BreakReset} {
			ann := r.withKey(store.Key{Owner: "ann", CapUSD: usd(t, "100")}).in(t)
			r.provider.sim.Inject(agxtest.Fault{Break: how, After: lateInStream})
			stream := ann.open(from.path, ann.talk(from, model).streamed(true).add(user("Hello")).body())
			stream.until("This")
			stream.hangUp()
			r.awaitIdle()

			made := r.conversation(r.conversations()[0].ID).Calls[0]
			check.Equal(t, "the call's key", made.Key, ann.keyID)
			check.Contains(t, made.Response.Text(), "This")
			if to == viaMessages && made.Usage.InputTokens == 0 { // the others report their usage only at the end
				t.Errorf("after a %s the usage is %+v", how, made.Usage)
			}
			if spent := usd(t, r.spentBy(ann)); spent.IsZero() || spent.Compare(usd(t, "0.0005")) > 0 {
				t.Errorf("after a %s the key has spent %s, want the cost of a few tokens", how, spent)
			}
		}
	})
}

func TestAHangUpCancelsTheCall(t *testing.T) {
	r := newRig(t)
	eachAPI(t, func(t *testing.T, from *api) {
		eachMode(t, func(t *testing.T, streams bool) {
			c := r.in(t).talk(from, claudeModel).streamed(streams).add(user("Hello"))
			held := r.provider.hold(t)
			_, hangUp := c.start(from.path, c.body())
			<-held.reached
			hangUp()
			<-held.left
			r.awaitIdle()
			check.Equal(t, "requests", len(r.provider.take()), 1)
		})
	})
	check.Lacks(t, r.log.String(), "level=ERROR")
}
