package storage

import "time"

// Period is a kind of calendar period in UTC, over which a key's spend is added up.
type Period string

// The periods.
const (
	Forever Period = ""
	Day     Period = "day"
	Month   Period = "month"
)

// Start returns when the period that holds a time began. For Forever that is the zero time.
func (p Period) Start(at time.Time) time.Time {
	year, month, day := at.UTC().Date()
	switch p {
	case Day:
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	case Month:
		return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	}
	return time.Time{}
}

// End returns when the next period begins. For Forever that is the zero time.
func (p Period) End(at time.Time) time.Time {
	switch p {
	case Day:
		return p.Start(at).AddDate(0, 0, 1)
	case Month:
		return p.Start(at).AddDate(0, 1, 0)
	}
	return time.Time{}
}
