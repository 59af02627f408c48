package httpapi

import "sync"

// heldPerLeftFree sets how much of a pool an owner must leave free: a tenth as much as it holds.
//
// So one owner alone can have ten elevenths of the pool, a second the same part of the rest, and so on. Nothing is set
// aside for owners who may never come, and the less an owner holds, the later it is refused.
const heldPerLeftFree = 10

// Pool is a number of slots or of bytes that owners share. It is safe for concurrent use.
type Pool struct {
	// Capacity must not change while requests are in flight.
	Capacity int64

	mu      sync.Mutex
	taken   int64
	byOwner map[string]int64
}

func newPool(capacity int64) *Pool { return &Pool{Capacity: capacity, byOwner: map[string]int64{}} }

// Take gives an owner an amount, if there is room, and reports whether there was.
func (p *Pool) Take(owner string, amount int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()

	held := p.byOwner[owner] + amount
	// The first unit does not count, so that the very last goes to an owner who has none.
	mustStayFree := (held - 1 + heldPerLeftFree - 1) / heldPerLeftFree
	if owner == localUser.Owner { // a server with no keys has nobody else
		mustStayFree = 0
	}
	if p.Capacity-p.taken-amount < mustStayFree {
		return false
	}
	p.taken += amount
	p.byOwner[owner] = held
	return true
}

// GiveBack returns an amount that an owner has taken.
func (p *Pool) GiveBack(owner string, amount int64) {
	if amount == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()

	p.taken -= amount
	p.byOwner[owner] -= amount
	if p.byOwner[owner] == 0 {
		delete(p.byOwner, owner)
	}
}

// InUse returns how much all owners hold.
func (p *Pool) InUse() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken
}

// Resource is a pool for all requests, and a spare one for the urgent requests that find no room in it.
type Resource struct{ Common, Spare *Pool }

// InUse returns how much is held of both pools.
func (r Resource) InUse() int64 { return r.Common.InUse() + r.Spare.InUse() }

// share is what one request holds of a resource.
type share struct {
	of     Resource
	urgent bool

	owner         string
	common, spare int64
}

// take adds an amount to the share, and reports whether there was room. The owner must be the same until release.
func (s *share) take(owner string, amount int64) bool {
	s.owner = owner
	if amount == 0 {
		return true
	}
	if s.of.Common.Take(owner, amount) {
		s.common += amount
		return true
	}
	if s.urgent && s.of.Spare.Take(owner, amount) {
		s.spare += amount
		return true
	}
	return false
}

func (s *share) isEmpty() bool { return s.common+s.spare == 0 }

// release gives all of the share back. It may be called again.
func (s *share) release() {
	s.of.Common.GiveBack(s.owner, s.common)
	s.of.Spare.GiveBack(s.owner, s.spare)
	s.common = 0
	s.spare = 0
}
