package agent

import "time"

// A step may wait for a time: a sleep's end, a wait's limit or a retry. Each plan notes the first such time. While the
// driver has other work, an alarm makes it plan again then. Otherwise it lets the lease go, with the run due then.

// longestNap is how near that time must be for an idle driver to stay, which is quicker than a pass through the queue.
const longestNap = 250 * time.Millisecond

// latestTime is the last that JSON can hold.
var latestTime = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)

// timeOf returns a time as it is stored. That is never before this plan, so a step cannot begin and end within one, and
// a loop of them cannot keep the driver from committing.
func (d *driver) timeOf(t time.Time) time.Time {
	if t.Before(d.now) {
		return d.now
	}
	return earlier(t.UTC().Truncate(time.Microsecond), latestTime)
}

// isAhead reports whether a time has yet to pass. Zero has passed.
func (d *driver) isAhead(t time.Time) bool { return !t.Before(d.now) }

// untilWake takes a driver that has noted a time. It is never 0, which would be no delay.
func (d *driver) untilWake() time.Duration {
	const century = 100 * 365 * 24 * time.Hour // a longer sleep wakes, and goes on sleeping
	return min(max(d.wakeAt.Sub(d.clock.Now()), time.Microsecond), century)
}

// isNapping reports whether the driver keeps the run for a time that is near.
func (d *driver) isNapping() bool {
	return !d.wakeAt.IsZero() && d.wakeAt.Sub(d.now) <= longestNap && !d.isWindingUp() && !d.fenced
}

// alarm returns nil if no step waits for a time.
func (d *driver) alarm() <-chan time.Time {
	if d.wakeAt.IsZero() || d.fenced {
		return nil
	}
	return time.After(d.untilWake())
}
