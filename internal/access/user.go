package access

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/storage"
)

// An end user's limits are a key's too, so that they hold in the same way, on every server and worker. Such keys are
// many, and nobody manages them, so they are neither listed nor a sign that a server needs keys.

const (
	maxUser = 256
	// keptAfterExpiry is how long a minted key's own limits hold for the runs that it started. It is then deleted, and
	// they go on under its parent, whose id follows parentMark in its own.
	keptAfterExpiry = 30 * 24 * time.Hour
	parentMark      = "."
)

// Mint makes a key for one of a back end's users, with nothing that the back end's own key lacks. The new key's owner
// is the back end's, a slash, and the user. It has ScopeChat if it is given no scope.
func Mint(ctx context.Context, db *storage.DB, backEnd *Key, user string, key Key) (Key, string, error) {
	if !ValidOwner(user) || strings.Contains(user, storage.UserMark) || len(user) > maxUser {
		return Key{}, "", errs.Invalid("user", "name the user, in up to %d bytes with no slash", maxUser)
	}
	if len(key.Scopes) == 0 {
		key.Scopes = []string{ScopeChat}
	}
	key.Owner = backEnd.Owner + storage.UserMark + user
	key.Parent = backEnd.ID
	if err := key.validate(); err != nil {
		return Key{}, "", err
	}
	if err := key.narrowTo(backEnd); err != nil {
		return Key{}, "", err
	}

	key.ID = mintedPrefix(key.ExpiresAt) + randomID() + parentMark + backEnd.ID
	return create(ctx, db, key, deleteLongExpired)
}

// deleteLongExpired keeps a revoked key, whose runs would otherwise go on under its parent.
func deleteLongExpired(tx *storage.Tx) {
	for _, row := range tx.KeysBetween(mintedPrefix(time.Unix(0, 0)), mintedPrefix(time.Now().Add(-keptAfterExpiry))) {
		if key, err := decode(&row); err == nil && !key.isRevoked() {
			tx.DeleteKey(key.ID)
		}
	}
}

// mintedPrefix begins a minted key's id, so that the ids sort by expiry.
func mintedPrefix(expiry time.Time) string {
	return fmt.Sprintf("%s%010d", storage.UserKeyPrefix, expiry.Unix())
}

// narrowTo gives the key the teams, values and expiry of its parent, and refuses one that asks for more.
func (k *Key) narrowTo(parent *Key) error {
	for _, scope := range k.Scopes {
		if scope == ScopeMint || scope == ScopeAdmin || (scope != ScopeChat && !parent.Has(scope)) {
			return refusal(agx.KindPermission, "this API key cannot give a user the scope %s", scope)
		}
	}
	if len(k.Teams) == 0 {
		k.Teams = parent.Teams
	}
	for _, team := range k.Teams {
		if !parent.MayUse(team) {
			return refuseTeam(team)
		}
	}
	if !parent.ExpiresAt.IsZero() && parent.ExpiresAt.Before(k.ExpiresAt) {
		k.ExpiresAt = parent.ExpiresAt
	}

	var err error
	k.Values, err = parent.WithFixedValues(k.Values)
	return err
}

// OwnerValue names the value of a run that holds its caller's owner. It is the one value that a tool can trust, since a
// server overwrites whatever the caller gave.
const OwnerValue = "agx_owner"

// WithFixedValues returns a copy of a run's values with the key's own added. It refuses any that would change those.
func (k *Key) WithFixedValues(values map[string]string) (map[string]string, error) {
	all := map[string]string{}
	maps.Copy(all, values)
	for name, fixed := range k.Values {
		if given, isGiven := values[name]; isGiven && given != fixed {
			return nil, refusal(agx.KindPermission, "the value %q is fixed for this caller", name)
		}
		all[name] = fixed
	}
	return all, nil
}

// IsSaid reports whether a part of a message is one that an end user is shown, and so one that output guards check.
func IsSaid(p agx.Part) bool {
	return p.Type == agx.PartText || p.Type == agx.PartJSON || p.Type == agx.PartImage || p.Type == agx.PartFile
}

// OnlySaid returns the words and attachments of the user's messages and the replies, and no message that has none.
// The result is never nil.
func OnlySaid(messages []agx.Message) []agx.Message {
	said := []agx.Message{}
	for _, m := range messages {
		isUsers := m.Role == agx.RoleUser && m.Agent == ""
		if !isUsers && m.Role != agx.RoleAssistant {
			continue
		}
		shown := agx.Message{ID: m.ID, Role: m.Role, Agent: m.Agent}
		for _, p := range m.Content {
			if IsSaid(p) {
				p.Origin = nil
				shown.Content = append(shown.Content, p)
			}
		}
		if shown.Content != nil {
			said = append(said, shown)
		}
	}
	return said
}

// MayUse reports whether the key may start a team's runs and send to them. An empty list allows all.
func (k *Key) MayUse(team string) bool { return allowsTeam(k.Teams, team) }

func allowsTeam(teams []string, team string) bool {
	return len(teams) == 0 || slices.Contains(teams, team)
}

// commonTeams returns a list that allows the teams which two others both do, and reports whether there are any.
func commonTeams(own, parents []string) (teams []string, hasAny bool) {
	if len(own) == 0 {
		return parents, true
	}
	teams = slices.DeleteFunc(slices.Clone(own), func(team string) bool { return !allowsTeam(parents, team) })
	return teams, len(teams) > 0
}

func refuseTeam(team string) error {
	return refusal(agx.KindPermission, "this caller may not use the team %q", team)
}

type teamsKey struct{}

// WithTeams holds what a Runner does with a context to a key's teams.
func WithTeams(ctx context.Context, key *Key) context.Context {
	return context.WithValue(ctx, teamsKey{}, key.Teams)
}

// HasCaller reports whether a context has been through [WithTeams], and so is that of a server's request.
func HasCaller(ctx context.Context) bool { return ctx.Value(teamsKey{}) != nil }

// Teams returns those from [WithTeams]. An empty list allows all.
func Teams(ctx context.Context) []string {
	teams, _ := ctx.Value(teamsKey{}).([]string)
	return teams
}

// CheckTeam refuses a team that is not among them.
func CheckTeam(ctx context.Context, team string) error {
	if !allowsTeam(Teams(ctx), team) {
		return refuseTeam(team)
	}
	return nil
}
