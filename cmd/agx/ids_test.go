//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit/stores"
)

// storeAs makes a conversation with an id of the test's choice. It is newer than those before it.
func storeAs(t *testing.T, id, prompt string) {
	t.Helper()
	made := succeed(t, "", "ask", "--simulate", "--json", prompt).json().Get("conversation").Text()
	exported := succeed(t, "", "export", made).stdout
	succeed(t, "", "delete", made)
	succeed(t, strings.ReplaceAll(exported, made, id), "import")
}

func TestAStartOfAnIDNamesAConversation(t *testing.T) {
	for _, engine := range stores.Engines {
		t.Run(engine, func(t *testing.T) {
			isolate(t)
			t.Setenv("AGX_STORE", stores.Address(t, engine))
			check.Contains(t, exits(t, exitUsage, "show", "last").stderr, "there is no conversation yet")
			storeAs(t, "01ab", "about kites")
			storeAs(t, "01abcd", "about clouds")
			storeAs(t, "01EF99", "about rain")

			for typed, want := range map[string]string{
				"01ab": "01ab", "01AB": "01ab", "01abc": "01abcd", "01ABC": "01abcd", "01ef": "01EF99", "last": "01EF99",
			} {
				check.Equal(t, "the id for "+typed, exits(t, 0, "show", typed, "--json").json().Get("id").Text(), want)
			}
			ambiguous := exits(t, exitUsage, "delete", "01abc", "01a").stderr
			check.Contains(t, ambiguous, "01ab  about kites", "01abcd  about clouds")
			for _, typed := range []string{"", "%", "01e_", "02"} {
				check.Contains(t, exits(t, exitUsage, "delete", typed).stderr, "not found")
				exits(t, exitUsage, "export", typed)
			}

			check.Contains(t, exits(t, 0, "export", "01abc").stdout, "about clouds")
			exits(t, 0, "ask", "--simulate", "--conversation", "01abc", "and fog")
			exits(t, 0, "ask", "--simulate", "--conversation", "last", "and mist")
			check.Contains(t, exits(t, 0, "show", "01abcd").stdout, "and fog", "and mist")
			check.Equal(t, "the note", exits(t, 0, "delete", "last", "last", "01abc").stderr, "Deleted 01abcd\n")
			check.Contains(t, exits(t, 0, "log").stdout, "about kites", "about rain")
		})
	}
}

func TestAnIDThatIsTheWordLastWins(t *testing.T) {
	isolate(t)
	storeAs(t, "last", "about kites")
	storeAs(t, "lasting", "about clouds")
	check.Contains(t, exits(t, 0, "show", "last").stdout, "about kites")
}

func TestAStartOfAnIDNamesARunAndACall(t *testing.T) {
	isolate(t)
	older := pausedRun(t, clerkTeam)
	newer := pausedRun(t, clerkTeam)
	check.Contains(t, exits(t, exitUsage, "agent", "approve", "0").stderr, older, newer, "waiting: File it")
	before := exits(t, 0, "agent", "list", "--before", "last").stdout
	check.Contains(t, before, older)
	check.Lacks(t, before, newer)

	call := exits(t, 0, "agent", "show", "last", "--json").json().Get("waiting").First().Get("call").Text()
	approve := []string{"agent", "approve", strings.ToUpper(newer[:30]), "--call", call[:len(call)-2]}
	check.Contains(t, exits(t, 0, approve...).stderr, "Run "+newer+"\n", "Call "+call+"\n")

	// The same words again decide nothing more.
	check.Contains(t, exits(t, exitFailed, approve...).stderr, "is not waiting")
	exits(t, exitUsage, "agent", "approve", "last", "--call", "last")
	ledgerHas(t, 1)

	exits(t, exitWaiting, "agent", "resume", older[:30])
	check.Contains(t, exits(t, 0, "agent", "deny", older[:30], "--call", "last").stderr, "Run "+older, "A person denied")
	exits(t, exitWaiting, "agent", "run", "team.yaml", "Again", "--simulate", "--conversation", "last")
	check.Contains(t, exits(t, 0, "agent", "cancel", "last").stderr, "Cancelled "+latestRun(t))
}

func TestADecidedCallsIDDoesNotNameTheNextCall(t *testing.T) {
	isolate(t)
	id := pausedRun(t, clerkTeam)
	first := exits(t, 0, "agent", "show", id, "--json").json().Get("waiting").First().Get("call").Text()
	write(t, "team.yaml", strings.Replace(clerkTeam, "-a, ledger", "-a, ./ledger", 1))
	check.Contains(t, exits(t, exitWaiting, "agent", "approve", id, "--call", first).stderr, "asks again")

	exits(t, exitFailed, "agent", "approve", id, "--call", first)
	check.Contains(t, exits(t, exitUsage, "agent", "approve", id, "--call", first[:1]).stderr, "more than one call")
	ledgerHas(t, 0)
}

func TestAStartOfAnIDNamesAKey(t *testing.T) {
	isolate(t)
	first := exits(t, 0, "keys", "create", "--name", "desk", "--team", "support,billing", "--value", "plan=gold",
		"--value", "city=New York", "--json").json().Get("id").Text()
	second := exits(t, 0, "keys", "create", "--owner", "acme", "--json").json().Get("id").Text()
	check.Contains(t, exits(t, 0, "keys", "list").stdout, "support,billing", "city='New York',plan=gold")

	check.Contains(t, exits(t, exitUsage, "keys", "revoke", "key_").stderr, first+"  default desk", second+"  acme")
	check.Contains(t, exits(t, exitUsage, "usage", "--key", "k").stderr, first, second)
	exits(t, exitUsage, "keys", "revoke", "")
	for range 2 {
		check.Contains(t, exits(t, 0, "keys", "revoke", "last").stderr, "Revoked "+second)
	}
	check.Contains(t, exits(t, 0, "keys", "revoke", first[:len(first)-1]).stderr, "Revoked "+first)
}
