package flow_test

import (
	"math"
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/flow"
)

func TestALabelHasNoIndexes(t *testing.T) {
	check.Equal(t, "label", flow.Label("rows[12]/cells[0]/read 3]"), "rows/cells/read 3]")
}

func TestOnlyDifferentItemsOfOneMapAreApart(t *testing.T) {
	cases := []struct {
		a, b string
		want bool
	}{
		{"all[1]/read", "all[2]/read", true},
		{"all[1]/read", "all[10]/read", true},
		{"kid/all[0]/in[3]/a", "kid/all[0]/in[4]/b", true},
		{"all[1]/read", "all[1]/pay", false},
		{"all[1]/read", "also[2]/read", false},
		{"all", "all[2]/read", false},
	}
	for _, c := range cases {
		check.Equal(t, c.a+" and "+c.b, flow.InOtherItems(c.a, c.b), c.want)
	}
}

func TestTheWaitBeforeARetryNeverOverflows(t *testing.T) {
	retry := flow.Retry{Wait: time.Second, MaxWait: math.MaxInt64}
	check.Equal(t, "after 3", retry.WaitAfter(3), 4*time.Second)
	check.Equal(t, "after 1,000", retry.WaitAfter(1000), math.MaxInt64)
}
