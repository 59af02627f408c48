package httpapi

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
)

func TestEachOwnerLeavesSomeOfAPool(t *testing.T) {
	for capacity, want := range map[int64][]int{1: {1, 0, 0}, 10: {9, 1, 0}, 100: {91, 8, 1}, 10_000: {9091, 826, 75}} {
		p := newPool(capacity)
		var got []int
		for _, owner := range []string{"a", "b", "c"} {
			n := 0
			for p.Take(owner, 1) {
				n++
			}
			got = append(got, n)
		}
		check.Equal(t, "slots", got, want)

		p.GiveBack("a", int64(got[0]))
		check.Equal(t, "in use", p.InUse(), int64(got[1]+got[2]))
	}
}

func TestUnknownCallersTakeNothingFromKnownOnes(t *testing.T) {
	f := newFront(t)
	f.Slots.Common.Capacity = 1
	_, secret, err := f.Store.CreateKey(t.Context(), store.Key{Owner: "acme"})
	check.NoError(t, err)
	rt := foreignRoute(func(*Exchange) error { return nil })
	statusWith := func(secret string) int { return post(f, rt, "", "X-Api-Key", secret).Code }
	check.Equal(t, "a known caller's status", statusWith(secret), 200)

	for range lookupsAtOnce {
		f.line <- struct{}{}
	}
	const strangers = 10
	statuses := make(chan int, strangers)
	for range strangers {
		go func() { statuses <- statusWith("agx_wrong") }()
	}
	check.Equal(t, "the status with no key", statusWith(""), 401)
	check.Equal(t, "a known caller's status", statusWith(secret), 200)

	<-f.line
	for range strangers {
		check.Equal(t, "a stranger's status", <-statuses, 401)
	}
}
