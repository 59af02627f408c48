//go:build unix

package limits

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
)

// spendCap is enough for about a third of a burst.
var spendCap = agx.Dollars(0.001)

var capFlags = []string{"--cap", spendCap.String()}

// cutCalls is how many calls a server is killed in.
const cutCalls = 4

func TestServersShareACap(t *testing.T) {
	eachFleet(t, capFlags, func(t *testing.T, f *fleet) {
		f.spendAll()

		audit := f.provider.Audit(t, f.options)
		check.Equal(t, "replies that the ledger lacks", len(audit.Cut), 0)
		check.Equal(t, "what the key has spent", f.keySpend(), audit.Totals.USD)
		f.checkWithinOneCall(audit.Priced[0].Cost.USD)
	})
}

func TestCapCountsTheCallsOfAKilledServer(t *testing.T) {
	eachFleet(t, capFlags, func(t *testing.T, f *fleet) {
		f.killInCalls(cutCalls)
		f.spendAll()

		audit := f.provider.AuditWithAbandoned(t, f.options, cutCalls)
		check.Equal(t, "replies that the ledger has only as unpriced", len(audit.Cut), cutCalls)
		f.checkWithinOneCall(audit.Priced[0].Cost.USD)
	})
}

// spendAll sends bursts until one is refused altogether. What a burst reserved and did not spend is left for the next.
func (f *fleet) spendAll() {
	const mostBursts = 5
	for range mostBursts {
		served := f.burst(http.StatusPaymentRequired)
		if served == 0 {
			return
		}
	}
	f.t.Fatalf("the key has spent $%s, and is still served", f.keySpend())
}

func (f *fleet) keySpend() agx.USD { return harness.Keys(f.t, f.options)[f.key.ID].SpentUSD }

// checkWithinOneCall fails unless the key has used its cap up, has been charged for all that the provider billed, and
// that passes the cap by less than the cost of a call.
func (f *fleet) checkWithinOneCall(call agx.USD) {
	var billed agx.USD
	for range f.provider.Served() {
		billed = billed.Add(call)
	}
	spent := f.keySpend()
	f.t.Logf("under a cap of $%s, with calls of $%s, $%s was billed and $%s charged", spendCap, call, billed, spent)

	if billed.Compare(spendCap.Add(call)) >= 0 {
		f.t.Error("the cap was passed by a whole call")
	}
	if spent.Compare(billed) < 0 {
		f.t.Error("the key was charged less than was billed")
	}
	if spent.Compare(spendCap) < 0 {
		f.t.Error("the key was refused below its cap")
	}
}

// perMinute is low, so that a slow machine earns few requests beyond the first minute's.
const perMinute = 10

var rateFlags = []string{"--per-minute", strconv.Itoa(perMinute)}

func TestServersShareARate(t *testing.T) {
	eachFleet(t, rateFlags, func(_ *testing.T, f *fleet) {
		start := time.Now()
		f.burst(http.StatusTooManyRequests)
		f.burst(http.StatusTooManyRequests)
		f.checkRate(start)
	})
}

func TestRateCountsTheRequestsOfAKilledServer(t *testing.T) {
	eachFleet(t, rateFlags, func(_ *testing.T, f *fleet) {
		start := time.Now()
		f.killInCalls(cutCalls)
		f.burst(http.StatusTooManyRequests)
		f.checkRate(start)
	})
}

// checkRate fails unless a minute's worth was served, and beyond that no more than the time since start has earned.
func (f *fleet) checkRate(start time.Time) {
	most := perMinute + int(time.Since(start).Minutes()*perMinute)
	if served := len(f.provider.Served()); served < perMinute || served > most {
		f.t.Errorf("%d requests were served; want %d to %d", served, perMinute, most)
	}
}
