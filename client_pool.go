package agx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Pool is a set of models that share one name and the requests for it, as when one model is served from two regions or
// two accounts. It needs at least one member that is no standby.
//
// A conversation sticks to one member, so that its prompt cache and its reasoning hold: see Request.Affinity. When that
// member fails before any content was delivered, the next is asked at once, and the conversation stays there.
// Embeddings, transcriptions and images are spread by weight. So a pool's embedding models must give the same vectors.
type Pool []PoolMember

// PoolMember is one of a [Pool]'s models.
type PoolMember struct {
	// Model is a name, an alias, provider:name or another pool. A name with a colon of its own needs its provider.
	Model string `json:"model"`
	// Weight is its share of the conversations, beside the other members' weights. Zero means 1. It cannot be negative.
	Weight int `json:"weight,omitzero"`
	// Standby gives it no share, and so it takes no Weight. Standbys are asked in the order of the list, and only when
	// the other members have failed, are cooling, or are closed to the caller's API key. A conversation stays with one
	// only while its latest reply has that standby's reasoning and a tool call.
	//
	// If Model is a pool, all its members are standbys. The standbys of an inner pool are the outer one's too.
	Standby bool `json:"standby,omitzero"`
}

// pool is a Pool whose members have been routed. The members of a pool within it have become its own.
//
// client_pool_order.go says which member a request prefers, and client_pool_turn.go what happens when that one fails.
type pool struct {
	name string
	// members has the standbys last.
	members []*member
	moves   moves
}

// member is a place to which a pool leads. No two of one pool are the same place.
type member struct {
	destination
	// share is its part of the pool's conversations. Those of a pool add up to 1, and a standby's is 0.
	share float64
	// seed is a hash of its name, so that it draws the same conversations wherever it stands in the list.
	seed uint64
}

func (m *member) hasShare() bool { return m.share > 0 }

// addPools needs the providers and the aliases to be in place.
func (c *Client) addPools(pools map[string]Pool) *Error {
	names := sortedKeys(pools)
	c.pools = make(map[string]*pool, len(names))
	for _, name := range names {
		if err := c.checkPoolName(name); err != nil {
			return err
		}
		c.pools[name] = &pool{name: name}
	}
	for _, name := range names {
		members, err := c.membersOf(pools, name, nil)
		if err != nil {
			return err
		}
		c.pools[name].members = members
		for _, m := range members {
			m.backend.health.watch(m.name)
		}
	}
	return nil
}

func (c *Client) checkPoolName(name string) *Error {
	if name == "" || name != strings.TrimSpace(name) || strings.Contains(name, ":") {
		// A stored conversation goes back to PROVIDER:MODEL, which no pool may then stand for.
		return invalid("Pools."+name, "a pool needs a name with no colon, and no space at either end")
	}
	for _, alias := range sortedKeys(c.aliases) {
		if strings.EqualFold(alias, name) {
			return invalid("Pools."+name, "%q is also an alias; a name can be only one of the two", alias)
		}
	}
	return nil
}

// membersOf routes a pool's members. Outer names the pools that it was reached through.
func (c *Client) membersOf(pools map[string]Pool, name string, outer []string) ([]*member, *Error) {
	path := "Pools." + name
	if len(pools[name]) == 0 {
		return nil, invalid(path, "a pool needs at least one member")
	}
	if slices.Contains(outer, name) {
		return nil, invalid(path, "%q leads round in a circle; for a model of that name, write PROVIDER:MODEL", name)
	}

	total := 0.0
	for i, written := range pools[name] {
		if written.Weight < 0 {
			return nil, invalid(fmt.Sprintf("%s[%d].weight", path, i), "a weight cannot be negative")
		}
		if written.Standby && written.Weight != 0 {
			return nil, invalid(fmt.Sprintf("%s[%d].weight", path, i), "a standby gets no share, and so takes no weight")
		}
		total += written.weight()
	}
	if total == 0 {
		return nil, invalid(path, "a pool needs at least one member that is no standby")
	}

	var members []*member
	for i, written := range pools[name] {
		to, inner, err := c.routeMember(written.Model)
		if err != nil {
			err.Path = fmt.Sprintf("%s[%d]", path, i)
			return nil, err
		}
		places := []*member{{destination: to, share: 1}}
		if inner != nil {
			places, err = c.membersOf(pools, inner.name, append(slices.Clip(outer), name))
			if err != nil {
				return nil, err
			}
		}
		for _, place := range places {
			members = addShare(members, place.destination, place.share*written.weight()/total)
		}
	}
	return withFirst(members, (*member).hasShare), nil
}

// targets returns a Target for each member.
func (p *pool) targets() []Target {
	targets := make([]Target, len(p.members))
	for i, m := range p.members {
		targets[i] = p.targetOf(m)
	}
	return targets
}

// destinationOf returns a member's place, marked as reached through the pool.
func (p *pool) destinationOf(m *member) destination {
	to := m.destination
	to.pool = p.name
	return to
}

func (p *pool) targetOf(m *member) Target {
	target := p.destinationOf(m).target()
	target.Standby = !m.hasShare()
	return target
}

func (m PoolMember) weight() float64 {
	if m.Standby {
		return 0
	}
	return float64(cmp.Or(m.Weight, 1))
}

// routeMember is stricter than route. A misspelt provider would be taken for a part of the model's name, and its share
// of the prompts would go to the default provider.
func (c *Client) routeMember(model string) (destination, *pool, *Error) {
	model = strings.TrimSpace(model)
	if model == "" {
		return destination{}, nil, invalid("model", "a member needs a model")
	}
	spelt, err := c.followAliases(model)
	if err != nil {
		return destination{}, nil, err
	}
	if prefix, _, hasColon := strings.Cut(spelt, ":"); hasColon && !strings.HasPrefix(spelt, fineTuned) {
		provider, err := c.providerNamed(strings.TrimSpace(prefix))
		if err == nil && provider == "" {
			return destination{}, nil, c.unknownProvider(prefix)
		}
	}
	return c.route(model)
}

func addShare(members []*member, to destination, share float64) []*member {
	at := slices.IndexFunc(members, func(m *member) bool { return m.destination == to })
	if at < 0 {
		return append(members, &member{destination: to, share: share, seed: seedOf(to)})
	}
	members[at].share += share
	return members
}
