package storage

import (
	"fmt"
	"strings"
)

// Scope says whose rows a caller sees, and who owns the rows that it makes. The zero Scope sees every owner's rows,
// and makes rows whose owner is "".
type Scope struct {
	Owner string
	// Restricted hides the rows of other owners.
	Restricted bool
	// WithUsers shows those of its users even so, whose names are its own, UserMark and more.
	WithUsers bool
}

// UserMark stands between a back end's name and its user's, in the user's owner.
const UserMark = "/"

// OwnedBy returns the scope of one owner. A name that a TEXT column cannot hold is spelled in hexadecimal, since
// [Clean] would make several such owners one.
func OwnedBy(owner string) Scope {
	if Clean(owner) != owner {
		owner = fmt.Sprintf("\uFFFD%x", owner)
	}
	return Scope{Owner: owner, Restricted: true}
}

// Sees reports whether the scope covers an owner's rows.
func (s Scope) Sees(owner string) bool {
	return !s.Restricted || s.Owner == owner || (s.WithUsers && strings.HasPrefix(owner, s.Owner+UserMark))
}
