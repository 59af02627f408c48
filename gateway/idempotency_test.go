package gateway

import (
	"net/http"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
)

// once returns a caller whose idempotency key is its test's name.
func (c caller) once() caller { return c.with(httpapi.KeyHeader, c.t.Name()) }

func TestARepeatedTurnIsAnsweredOnce(t *testing.T) {
	r := newRig(t)
	r.eachTalk(func(t *testing.T, c *talk, _ *api) {
		plain := c.caller
		c.caller = plain.once()
		c.set(c.api.thinks).offer("weather").add(user("Hello"))
		first := c.turnOf(c.try())
		second := c.next()
		check.Equal(t, "requests", len(r.provider.take()), 1)
		check.Equal(t, "the mark of a repeat", second.header.Get(httpapi.ReplayedHeader), "true")
		if c.api == viaResponses { // on the others nothing refers to it, and the first may have been the provider's
			check.Equal(t, "the reply's id", at(second.whole, "id"), at(first.whole, "id"))
		}
		check.Equal(t, "the call's id", second.onlyCall().id, first.onlyCall().id)
		check.Equal(t, "the reason", second.stop, first.stop)

		check.Contains(t, c.refused(http.StatusConflict), "other input")
		c.caller = plain
		if c.api == viaResponses {
			c.continueFrom(second)
		}
		check.Contains(t, c.answer(second).text, "cold")
		r.provider.take()
	})
}

func TestNoRouteWorksTwiceUnderOneKey(t *testing.T) {
	eachStorage(t, func(t *testing.T, r *rig) {
		ann := r.as("ann")
		bob := r.as("bob")
		eachRoute(t, func(t *testing.T, rt route) {
			if rt.method != http.MethodPost || rt.SkipsKeyStep {
				return
			}
			first := rt.send(ann.in(t).once()).ok()
			second := rt.send(ann.in(t).once())
			check.Equal(t, "requests", len(r.provider.take()), 1)
			if r.gateway.opts.NoStore {
				check.Contains(t, second.refused(http.StatusConflict, rt.isAnthropics()), "was not stored")
			} else {
				for _, path := range []string{"text", "content", "choices", "output", "data.0.b64_json", "data.0.embedding"} {
					check.Equal(t, path, second.ok().at(path), first.at(path))
				}
			}

			check.Equal(t, "another owner's mark", rt.send(bob.in(t).once()).ok().header.Get(httpapi.ReplayedHeader), "")
			check.Equal(t, "another owner's requests", len(r.provider.take()), 1)
		})
	})
}

func TestAStreamThatIsNotStoredIsNotPaidForTwice(t *testing.T) {
	r := newRig(t, withNoStore)
	eachAPI(t, func(t *testing.T, from *api) {
		c := r.in(t).once().talk(from, claudeModel).streamed(true).add(user("Hello"))
		c.try().ok()
		check.Contains(t, c.refused(http.StatusConflict), "was not stored")
		check.Equal(t, "requests", len(r.provider.take()), 1)
	})
}

func TestAFailureLeavesTheKeyFree(t *testing.T) {
	eachStorage(t, func(t *testing.T, r *rig) {
		eachAPI(t, func(t *testing.T, from *api) {
			r.provider.sim.Inject(agxtest.Fault{Status: http.StatusInternalServerError})
			c := r.in(t).once().talk(from, claudeModel).add(user("Hello"))
			c.refused(http.StatusBadGateway)
			check.Contains(t, c.next().text, "Hello")
		})
	})
}

func TestAWholeReplyOutlastsItsClientUnderAKey(t *testing.T) {
	r := newRig(t)
	c := r.once().talk(viaChat, claudeModel).add(user("Hello"))
	held := r.provider.hold(t)
	await, hangUp := c.start(c.api.path, c.body())
	<-held.reached
	hangUp()
	await()
	held.open()
	check.Contains(t, c.next().text, "Hello")
	check.Equal(t, "requests", len(r.provider.take()), 1)
}
