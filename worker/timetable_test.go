package worker

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/agx-framework/agx/internal/check"
)

func TestTicksFollowTheClockOfTheirZone(t *testing.T) {
	const berlin = "CRON_TZ=Europe/Berlin "
	for _, c := range []struct {
		name, cron, from string
		want             []string
	}{
		{"UTC by default", " 0\t9 * * mon-fri\r\n", "2026-01-02T10:00:00+05:00", []string{"01-02 09:00 Z", "01-05 09:00 Z"}},
		{"either day", "0 0 1 * MON", "2026-03-29T00:00:00Z", []string{"03-30 00:00 Z", "04-01 00:00 Z", "04-06 00:00 Z"}},
		{"a name", berlin + "@daily", "2026-03-28T12:00:00Z", []string{"03-29 00:00 +01", "03-30 00:00 +02"}},
		{"a time that is skipped", berlin + "30 2 * * *", "2026-03-28T12:00:00Z", []string{"03-29 03:30 +02", "03-30 02:30 +02"}},
		{"a time that is repeated", berlin + "30 2 * * *", "2026-10-24T12:00:00Z", []string{"10-25 02:30 +02", "10-26 02:30 +01"}},
		{"the hour after it", berlin + "0 2,3 * * *", "2026-10-24T12:00:00Z", []string{"10-25 02:00 +02", "10-25 03:00 +01"}},
		{
			"every hour, in autumn", berlin + "30 * * * *", "2026-10-25T00:00:00Z",
			[]string{"10-25 02:30 +02", "10-25 02:30 +01", "10-25 03:30 +01"},
		},
		{
			"every hour, in spring", berlin + "30 * * * *", "2026-03-29T00:00:00Z",
			[]string{"03-29 01:30 +01", "03-29 03:30 +02", "03-29 04:30 +02"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			times, err := parseTimetable(c.cron)
			check.NoError(t, err)
			tick, err := time.Parse(time.RFC3339, c.from)
			check.NoError(t, err)

			const layout = "01-02 15:04 Z07"
			for i, want := range c.want {
				tick = times.next(tick)
				check.Equal(t, "the next tick", tick.Format(layout), want)
				check.Equal(t, "the latest tick at its time", times.latest(tick).Format(layout), want)
				if i > 0 {
					check.Equal(t, "the latest just before", times.latest(tick.Add(-1)).Format(layout), c.want[i-1])
				}
			}
		})
	}
}
