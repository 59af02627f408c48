package storage

import (
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
)

func TestReservationsBelongToOneKeyOfOneDatabase(t *testing.T) {
	var db, other DB
	var releases []func()
	reserve := func(db *DB, keyID string, dollars float64) (others string) {
		usd, release := db.Reserve(keyID, agx.Dollars(dollars))
		releases = append(releases, release)
		return usd.String()
	}

	check.Equal(t, "before the first call", reserve(&db, "a", 1), "0")
	check.Equal(t, "before the second", reserve(&db, "a", 1), "1")
	check.Equal(t, "before the third", reserve(&db, "a", 0.5), "2")
	check.Equal(t, "for another key", reserve(&db, "b", 1), "0")
	check.Equal(t, "in another database", reserve(&other, "a", 1), "0")

	releases[0]()
	check.Equal(t, "once the first has ended", reserve(&db, "a", 1), "1.5")
	for _, release := range releases[1:] {
		release()
	}
	check.Equal(t, "keys remembered once all have ended", len(db.reservations.byKey), 0)
}
