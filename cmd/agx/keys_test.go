package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx/internal/check"
)

func TestKeys(t *testing.T) {
	folder := isolate(t)
	check.Contains(t, succeed(t, "", "keys", "list", "--json").stdout, "[]")
	key := succeed(t, "", "keys", "create", "--owner", "acme", "--name", "desk", "--scope", "call,approve",
		"--model", "gpt-*", "--per-minute", "60", "--cap", "2.5", "--json").json()
	plain := strings.TrimSpace(succeed(t, "", "keys", "create").stdout)
	table := succeed(t, "", "keys", "list").stdout
	check.Contains(t, table, key.Get("id").Text(), "desk", "acme", "call,approve", "gpt-*", "60", "$0 of $2.5", "default")

	succeed(t, "", "keys", "revoke", key.Get("id").Text())
	listed := succeed(t, "", "keys", "list", "--json").stdout
	check.Contains(t, listed, "revoked_at")
	mistaken := command("", "keys", "revoke", plain)
	check.Contains(t, mistaken.stderr, "no key has this id")

	// A secret is shown once, and is in no file.
	seen := table + listed + mistaken.stderr
	files, err := filepath.Glob(filepath.Join(folder, "agx.db*"))
	check.NoError(t, err)
	if len(files) == 0 {
		t.Errorf("there is no store in %s", folder)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		check.NoError(t, err)
		seen += string(data)
	}
	for _, secret := range []string{plain, key.Get("secret").Text()} {
		prefix, random, _ := strings.Cut(secret, "_")
		check.Equal(t, "the secret's prefix", prefix, "agx")
		check.Lacks(t, seen, random)
	}
}

func TestKeysRefusesBadFlags(t *testing.T) {
	isolate(t)
	for _, flag := range []string{
		"--owner=", "--scope=root", "--model=", "--per-minute=-1", "--cap=0", "--cap=-1",
		"--cap-period=day", "--cap-period=week", "--cap-period=",
		"--expires=2020-01-01", "--expires=-1d", "--expires=0", "--expires=", "--expires=soon",
	} {
		exits(t, exitUsage, "keys", "create", flag)
	}
}

func TestKeysWithAPeriodAndAnExpiry(t *testing.T) {
	isolate(t)
	synctest.Test(t, func(t *testing.T) { // its clock begins with the year 2000
		key := succeed(t, "", "keys", "create", "--cap", "5", "--cap-period", "month", "--expires", "30d", "--json").json()
		check.Equal(t, "the period", key.Get("cap_period").Text(), "month")
		check.Equal(t, "when the cap resets", key.Get("cap_resets_at").Text(), "2000-02-01T00:00:00Z")
		check.Equal(t, "the expiry", key.Get("expires_at").Text(), "2000-01-31T00:00:00Z")

		resets := formatTime(time.Date(2000, 2, 1, 0, 0, 0, 0, time.UTC))
		expires := formatTime(time.Date(2000, 1, 31, 0, 0, 0, 0, time.UTC))
		table := succeed(t, "", "keys", "list").stdout
		check.Contains(t, table, "$0 of $5 a month", resets, expires)
		check.Lacks(t, table, "(expired)")

		time.Sleep(30 * 24 * time.Hour)
		check.Contains(t, succeed(t, "", "keys", "list").stdout, expires+" (expired)")
	})
}

func TestKeysUpdate(t *testing.T) {
	isolate(t)
	id := succeed(t, "", "keys", "create", "--name", "desk", "--model", "gpt-*", "--json").json().Get("id").Text()

	limited := succeed(t, "", "keys", "update", "last", "--cap", "5", "--cap-period", "day", "--team", "support",
		"--per-minute", "9", "--expires", "2999-01-02")
	check.Contains(t, limited.stderr, "Updated "+id)
	check.Contains(t, limited.stdout, "desk", "gpt-*", "$0 of $5 a day", "support", "2999-01-0")

	freed := succeed(t, "", "keys", "update", id, "--name", "till", "--unset", "cap,model,expires", "--json").stdout
	check.Contains(t, freed, "till", "support", "per_minute")
	check.Lacks(t, freed, "cap_", "models", "expires_at", "secret")

	for flags, want := range map[string]string{
		"--json":               "say what to change",
		"--model=":             "use --unset",
		"--unset=owner":        "--unset takes",
		"--cap=1 --unset=cap":  "both given and unset",
		"--cap-period=day":     "a period needs a cap",
		"--expires=2020-01-01": "has passed",
	} {
		args := append([]string{"keys", "update", id}, strings.Fields(flags)...)
		check.Contains(t, exits(t, exitUsage, args...).stderr, want)
	}
	check.Contains(t, exits(t, exitUsage, "keys", "update", "key_none", "--cap=1").stderr, "no key")

	succeed(t, "", "keys", "revoke", id)
	check.Contains(t, exits(t, exitFailed, "keys", "update", id, "--cap=1").stderr, "is revoked")
}

func TestKeysWarnOfAnAliasInTheList(t *testing.T) {
	isolate(t)
	write(t, "agx.yaml", "aliases: {smart: best, best: gpt-6-luna}\npools: {fast: [smart]}")
	created := succeed(t, "", "keys", "create", "--model", "Smart", "--json")
	check.Contains(t, created.stderr, "Smart is an alias", "list gpt-6-luna")
	id := created.json().Get("id").Text()
	check.Contains(t, succeed(t, "", "keys", "update", id, "--model", "best").stderr, "best is an alias")
	check.Lacks(t, succeed(t, "", "keys", "update", id, "--model", "fast,gpt-6-luna").stderr, "warning")
}
