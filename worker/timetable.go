package worker

import (
	"errors"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

// cronSyntax is that of a crontab. It has no sixth field, which is seconds in some dialects and the year in others.
const cronSyntax = cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor |
	cron.DowOrDom | cron.StepWildcard | cron.StrictDays

// allHours has a bit for each hour of the day.
const allHours = 1<<24 - 1

// timetable gives the ticks of a cron expression. They follow from it alone, so all workers agree on them.
type timetable struct{ spec *cron.SpecSchedule }

func parseTimetable(expression string) (timetable, error) {
	expression = strings.Join(strings.Fields(expression), " ")
	if expression == "" {
		return timetable{}, errors.New("it is empty")
	}
	if !strings.HasPrefix(expression, "CRON_TZ=") && !strings.HasPrefix(expression, "TZ=") {
		expression = "CRON_TZ=UTC " + expression
	}
	parsed, err := cron.MustNewParser(cronSyntax).Parse(expression)
	if err != nil {
		return timetable{}, err
	}

	spec, namesTimes := parsed.(*cron.SpecSchedule)
	switch {
	case !namesTimes:
		return timetable{}, errors.New(`it must name times of the clock, as "*/15 * * * *" does`)
	case spec.Location == time.Local:
		return timetable{}, errors.New("the time zone must be named, since each machine has its own local one")
	}
	return timetable{spec}, nil
}

// next returns the first tick after a time, or zero if there is none for years.
func (t timetable) next(after time.Time) time.Time {
	tick := t.spec.Next(after.In(t.spec.Location))
	for t.isRepeat(tick) {
		tick = t.spec.Next(tick)
	}
	return tick
}

// latest returns the last tick that is not after a time, or zero if there has been none for years.
func (t timetable) latest(now time.Time) time.Time {
	nextSecond := now.Truncate(time.Second).Add(time.Second)
	tick := t.spec.Prev(nextSecond.In(t.spec.Location))
	for t.isRepeat(tick) {
		tick = t.spec.Prev(tick)
	}
	return tick
}

// isRepeat reports whether the clock has shown a time before, because it was put back. The library gives both. That
// suits an expression for every hour, and would have any other run twice.
func (t timetable) isRepeat(tick time.Time) bool {
	if tick.IsZero() || t.spec.Hour&allHours == allHours {
		return false
	}
	changed, _ := tick.ZoneBounds()
	_, offsetBefore := changed.Add(-time.Second).Zone()
	_, offset := tick.Zone()
	putBack := time.Duration(offsetBefore-offset) * time.Second
	return tick.Before(changed.Add(putBack))
}
