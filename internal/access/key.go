package access

import (
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/storage"
)

// The scopes, which say what a key may do. store.KeyScope explains them.
const (
	ScopeCall    = "call"
	ScopeApprove = "approve"
	ScopeAdmin   = "admin"
	ScopeChat    = "chat"
	ScopeMint    = "mint"
)

var scopes = []string{ScopeChat, ScopeCall, ScopeApprove, ScopeMint, ScopeAdmin}

// Key is an API key's record, whose JSON is what the store holds. store.Key is its public form, and explains the
// fields. The secret itself is stored only as a hash.
type Key struct {
	ID        string    `json:"id"`
	Name      string    `json:"name,omitzero"`
	Owner     string    `json:"owner"`
	Scopes    []string  `json:"scopes"`
	Models    []string  `json:"models,omitempty"`
	PerMinute int       `json:"per_minute,omitzero"`
	CapUSD    agx.USD   `json:"cap_usd,omitzero"`
	CreatedAt time.Time `json:"created_at"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`

	Teams     []string          `json:"teams,omitempty"`
	Values    map[string]string `json:"values,omitempty"`
	ExpiresAt time.Time         `json:"expires_at,omitzero"`
	CapPeriod storage.Period    `json:"cap_period,omitzero"`
	// Parent is the id of a key whose models, rate and cap also hold for this one, and with which it is revoked.
	Parent string `json:"parent,omitzero"`

	// SpentUSD and CapResetsAt are not stored. They are set on the keys that are returned to be shown.
	SpentUSD    agx.USD   `json:"-"`
	CapResetsAt time.Time `json:"-"`

	// parent is that key, once this one has been found.
	parent *Key
}

// ValidOwner reports whether a name is stored as it is, so that it cannot stand for another owner.
func ValidOwner(name string) bool { return name != "" && name == storage.Clean(name) }

// Has reports whether the key has a scope. An admin's has all, and one that may call may also chat.
func (k *Key) Has(scope string) bool {
	if scope == ScopeChat && slices.Contains(k.Scopes, ScopeCall) {
		return true
	}
	return slices.Contains(k.Scopes, scope) || slices.Contains(k.Scopes, ScopeAdmin)
}

// HasExpired reports whether the key or a parent is past its time. The runs that it started go on under its limits.
func (k *Key) HasExpired() bool {
	if k.parent != nil && k.parent.HasExpired() {
		return true
	}
	return !k.ExpiresAt.IsZero() && !time.Now().Before(k.ExpiresAt)
}

// hasNewerLimits reports whether the key has a limit that a server of the first release would not keep to.
func (k *Key) hasNewerLimits() bool {
	isNarrowed := len(k.Teams) > 0 || len(k.Values) > 0
	return isNarrowed || !k.ExpiresAt.IsZero() || k.CapPeriod != storage.Forever
}

func (k *Key) isRevoked() bool { return !k.RevokedAt.IsZero() }

// capped returns those of the key and its parents that have a cap.
func (k *Key) capped() (keys []*Key) {
	for ; k != nil; k = k.parent {
		if !k.CapUSD.IsZero() {
			keys = append(keys, k)
		}
	}
	return keys
}

// Allows reports whether the key may use a provider's model. An entry of its list names the model with or without the
// provider, and may hold *. An empty list allows all.
func (k *Key) Allows(provider, model string) bool { return k.AllowsThrough("", provider, model) }

// AllowsThrough is [Key.Allows] for a model to which a pool has led, unless that is empty. An entry that is exactly the
// pool's name then allows it too. One with * does not, or gpt-* would allow whatever is in a pool named gpt-fast.
func (k *Key) AllowsThrough(pool, provider, model string) bool {
	if k.parent != nil && !k.parent.AllowsThrough(pool, provider, model) {
		return false
	}
	if len(k.Models) == 0 || (pool != "" && slices.Contains(k.Models, pool)) {
		return true
	}
	return slices.ContainsFunc(k.Models, func(pattern string) bool {
		return matches(pattern, model) || matches(pattern, provider+":"+model)
	})
}

// matches lets * stand for any text. In path.Match it would stop at the slash of a name such as meta/llama.
func matches(pattern, name string) bool {
	pieces := strings.Split(pattern, "*")
	if len(pieces) == 1 {
		return name == pattern
	}
	last := len(pieces) - 1

	rest, found := strings.CutPrefix(name, pieces[0])
	if !found {
		return false
	}
	// Taking each middle piece at its first occurrence leaves the most for those that follow.
	for _, piece := range pieces[1:last] {
		_, rest, found = strings.Cut(rest, piece)
		if !found {
			return false
		}
	}
	return strings.HasSuffix(rest, pieces[last])
}
