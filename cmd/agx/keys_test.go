package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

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
	for _, flag := range []string{"--owner=", "--scope=root", "--model=", "--per-minute=-1", "--cap=0", "--cap=-1"} {
		exits(t, exitUsage, "keys", "create", flag)
	}
}
