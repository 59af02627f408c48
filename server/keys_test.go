package server

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/storage"
	"github.com/agx-framework/agx/store"
)

const apiKeys = "/api/v1/keys"

// holder returns a caller that sends the secret of a key that was just made.
func (r *rig) holder(created *answer) caller {
	return r.with("Authorization", "Bearer "+created.Get("secret").Text())
}

func (r *rig) storedKeys() []store.Key {
	keys, err := r.store.Keys(r.t.Context())
	check.NoError(r.t, err)
	return keys
}

func TestAdminManagesAKey(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		admin := r.as("root", "admin")
		created := admin.post(apiKeys, `{"owner":"shop","name":"till","scopes":["call","approve"],"values":{"plan":"gold"},
			"models":["gpt-*"],"teams":["chat"],"per_minute":60.0,"cap_usd":"2.5","cap_period":"month",
			"expires_at":"2999-01-01T02:00:00+02:00"}`).want(201)
		check.Equal(t, "caching", created.header.Get("Cache-Control"), "no-store")
		check.Contains(t, created.Value, `"name":"till","owner":"shop","scopes":["call","approve"],"models":["gpt-*"],`+
			`"teams":["chat"],"values":{"plan":"gold"},"per_minute":60,"cap_usd":2.5,"cap_period":"month","cap_resets_at"`,
			`"expires_at":"2999-01-01T00:00:00Z"`)
		path := apiKeys + "/" + created.Get("id").Text()
		till := r.holder(created)

		record := string(created.Without("secret"))
		check.Equal(t, "the key", strings.TrimSpace(string(admin.get(path).want(200).Value)), record)
		check.Contains(t, admin.get(apiKeys).want(200).Value, admin.keyID, record)
		till.post(requests, ask(claudeModel, "Hi")).wantError(403, agx.KindPermission)

		changed := admin.post(path, `{"models":null,"expires_at":null,"cap_period":"day"}`).want(200)
		check.Contains(t, changed.Value, `"name":"till"`, `"teams":["chat"]`, `"cap_usd":2.5,"cap_period":"day"`)
		check.Lacks(t, changed.Value, "models", "expires_at", "secret")
		till.post(requests, ask(claudeModel, "Hi")).want(200)

		revoked := admin.post(path+"/revoke", "").want(200)
		check.Contains(t, revoked.Value, "revoked_at")
		check.Equal(t, "a second revocation", admin.post(path+"/revoke", "").want(200).Value, revoked.Value)
		till.get("/api/v1/me").wantError(401, agx.KindAuthentication)
		admin.post(path, `{"name":"again"}`).wantError(409, httpapi.KindConflict)

		bySecret := admin.get(apiKeys+"/"+created.Get("secret").Text()).wantError(404, agx.KindNotFound)
		check.Lacks(t, string(bySecret.Value)+r.log.String(), created.Get("secret").Text())
	})
}

func TestOnlyAnAdminReachesKeys(t *testing.T) {
	r := newRig(t)
	revoked := r.as("acme", "admin")
	r.revoke(revoked)
	expired := r.withKey(store.Key{Owner: "acme", Scopes: []store.KeyScope{"admin"}, ExpiresAt: time.Now().Add(-time.Hour)})
	plain := r.as("acme", "call", "approve")
	backEnd := r.as("acme", "mint", "call", "approve")
	user := r.holder(backEnd.post(userKeys, `{"user":"ann","scopes":["call"]}`).want(201))
	before := r.storedKeys()

	reached := 0
	for _, rt := range r.server.routes() {
		if !strings.Contains(rt.Pattern, apiKeys) {
			continue
		}
		reached++
		for _, c := range []caller{r.caller, revoked, expired} {
			c.reach(rt, belongings{key: plain.keyID}).wantError(401, agx.KindAuthentication)
		}
		for _, c := range []caller{plain, backEnd, user} {
			c.reach(rt, belongings{key: plain.keyID}).wantError(403, agx.KindPermission)
		}
	}
	check.Equal(t, "routes", reached, 5)
	check.Equal(t, "the keys", r.storedKeys(), before)
}

func TestBadKeyBodyNamesItsField(t *testing.T) {
	r := newRig(t)
	admin := r.as("root", "admin")
	path := apiKeys + "/" + r.as("acme").keyID
	before := r.storedKeys()

	for body, field := range map[string]string{
		`{"models":[]}`:                         "models",
		`{"models":"gpt"}`:                      "models",
		`{"teams":[]}`:                          "teams",
		`{"per_minute":0}`:                      "per_minute",
		`{"per_minute":-1}`:                     "per_minute",
		`{"per_minute":1.5}`:                    "per_minute",
		`{"cap_usd":0}`:                         "cap_usd",
		`{"cap_usd":-1}`:                        "cap_usd",
		`{"cap_period":"day"}`:                  "cap_period",
		`{"cap_usd":1,"cap_period":""}`:         "cap_period",
		`{"cap_usd":1,"cap_period":"week"}`:     "cap_period",
		`{"expires_at":"2020-01-01T00:00:00Z"}`: "expires_at",
		`{"expires_at":"0001-01-01T00:00:00Z"}`: "expires_at",
		`{"expires_at":"soon"}`:                 "expires_at",
		`{"spent_usd":0}`:                       "spent_usd",
		`{"owner":""}`:                          "owner",
		`{"scopes":[]}`:                         "scopes",
		`{"scopes":["root"]}`:                   "scopes",
	} {
		for _, route := range []string{apiKeys, path} {
			refused := admin.post(route, body).wantError(400, agx.KindInvalidInput)
			check.Equal(t, "the field of "+body, refused.Get("error").Get("path").Text(), field)
		}
	}
	admin.post(path, `{"scopes":["admin"]}`).wantError(400, agx.KindInvalidInput)
	check.Equal(t, "the keys", r.storedKeys(), before)
}

func TestNewKeysSecretIsNotKeptForARepeat(t *testing.T) {
	r := newRig(t)
	admin := r.as("root", "admin").keyed("click")
	created := admin.post(apiKeys, `{}`).want(201)
	check.Equal(t, "the owner", created.Get("owner").Text(), "default")

	repeat := admin.post(apiKeys, `{}`).wantError(409, httpapi.KindConflict)
	check.Contains(t, repeat.Value, httpapi.CodeOutcomeGone)
	check.Equal(t, "keys", len(r.storedKeys()), 2)

	var outcome []byte
	check.NoError(t, storage.Of(r.store).Pool().QueryRow("SELECT outcome FROM agx_idempotency").Scan(&outcome))
	check.Equal(t, "the stored outcome", string(outcome), `{"lost":true}`)
}

func TestLocalUsersFirstKeyMustBeAnAdmins(t *testing.T) {
	r := newRig(t)
	refused := r.post(apiKeys, `{"owner":"shop"}`).wantError(409, httpapi.KindConflict)
	check.Contains(t, refused.Value, "give it the scope admin")
	check.Equal(t, "keys", count(r.get(apiKeys).want(200).Get("keys")), 0)

	admin := r.holder(r.post(apiKeys, `{"scopes":["admin"]}`).want(201))
	r.get(apiKeys).wantError(401, agx.KindAuthentication)
	admin.post(apiKeys, `{"owner":"shop"}`).want(201)
}

func TestSpentCapSaysWhenItResets(t *testing.T) {
	checkResets := func(t *testing.T, r *rig, c caller) {
		c.post(requests, ask(claudeModel, "Hi")).want(200)
		r.execute("UPDATE agx_keys SET month_micros = 1000000")
		refused := c.post(requests, ask(claudeModel, "Hi")).wantError(402, agx.KindQuota)
		check.Contains(t, refused.Value, "$1 a month, which resets at "+storage.Month.End(time.Now()).Format(time.RFC3339))
		check.Lacks(t, refused.Value, "retryable")

		r.execute("UPDATE agx_keys SET counted_day = 0")
		c.post(requests, ask(claudeModel, "Hi")).want(200)
	}

	t.Run("a key", func(t *testing.T) {
		r := newRig(t)
		checkResets(t, r, r.withKey(store.Key{Owner: "acme", CapUSD: agx.Dollars(1), CapPeriod: store.CapPerMonth}))
	})
	t.Run("a sign-in", func(t *testing.T) {
		scopes := []store.KeyScope{store.ScopeCall}
		r := newRig(t, func(o *Options) {
			o.SignIn = func(*http.Request) (Caller, error) {
				return Caller{Owner: "acme", Scopes: scopes, CapUSD: agx.Dollars(1), CapPeriod: store.CapPerMonth}, nil
			}
		})
		checkResets(t, r, r.caller)
	})
}

func TestAnExpiryThatIsNoTimeNamesTheForm(t *testing.T) {
	eachEngine(t, func(t *testing.T, r *rig) {
		admin := r.as("root", "admin")
		for _, value := range []string{`"30d"`, `"2999-01-01"`, "7"} {
			check.Contains(t, admin.post(apiKeys, `{"expires_at":`+value+"}").want(400).Value, "expires_at", "RFC 3339")
		}
	})
}
