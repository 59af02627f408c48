//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/lookup"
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
			check.Contains(t, exits(t, exitUsage, "show", "last").stderr, "has made no conversation yet")
			const tail = "-0000-7000-8000-000000000000"
			const kites, clouds, rain = "01ab0000" + tail, "01abcd00" + tail, "01EF9900" + tail
			storeAs(t, kites, "about kites")
			storeAs(t, clouds, "about clouds")
			storeAs(t, rain, "about rain")

			for typed, want := range map[string]string{
				kites: kites, strings.ToUpper(kites): kites, "01abc": clouds, "01ABC": clouds, "01e": rain, "last": rain,
			} {
				check.Equal(t, "the id for "+typed, exits(t, 0, "show", typed, "--json").json().Get("id").Text(), want)
			}
			ambiguous := exits(t, exitUsage, "delete", "01abc", "01ab").stderr
			check.Contains(t, ambiguous, kites+"  about kites", clouds+"  about clouds")
			check.Contains(t, exits(t, exitUsage, "delete", "01e").stderr, "at least 4 characters")
			for _, typed := range []string{"", "%", "01e_", "02"} {
				check.Contains(t, exits(t, exitUsage, "delete", typed).stderr, "not found")
				exits(t, exitUsage, "export", typed)
			}

			check.Contains(t, exits(t, 0, "export", "01abc").stdout, "about clouds")
			exits(t, 0, "ask", "--simulate", "--conversation", "01abc", "and fog")
			exits(t, 0, "ask", "--simulate", "--conversation", "last", "and mist")
			check.Contains(t, exits(t, 0, "show", clouds).stdout, "and fog", "and mist")
			check.Equal(t, "the note", exits(t, 0, "delete", "last", "last", "01abc").stderr, "Deleted "+clouds+"\n")
			check.Contains(t, exits(t, 0, "log").stdout, "about kites", "about rain")
		})
	}
}

func TestAnImportedIDIsOnlyTakenWhole(t *testing.T) {
	isolate(t)
	storeAs(t, "chat1", "about kites")
	storeAs(t, "chat12", "about clouds")
	exits(t, 0, "delete", "chat1")
	check.Contains(t, exits(t, exitUsage, "delete", "chat1").stderr, "not found")
	exits(t, exitUsage, "delete", "CHAT12")
	exits(t, 0, "show", "chat12")

	// More than a page of them lies between two UUIDs.
	storeAs(t, "abcd0000-0000-7000-8000-000000000000", "first")
	storeAs(t, "abcdffff-0000-7000-8000-000000000000", "second")
	for i := range maxCandidates + 1 {
		storeAs(t, fmt.Sprint("abcd5-", i), "between")
	}
	check.Contains(t, exits(t, exitUsage, "delete", "abcd").stderr, "first", "second")
}

func TestLastPassesOverWhatHasAnOwner(t *testing.T) {
	isolate(t)
	own := pausedRun(t, clerkTeam)
	theirs := pausedRun(t, clerkTeam)
	conversation := exits(t, 0, "agent", "show", theirs, "--json").json().Get("conversation").Text()
	exported := exits(t, 0, "export", conversation).json()
	exits(t, 0, "agent", "cancel", theirs)
	exits(t, 0, "delete", conversation)
	succeed(t, string(exported.With("owner", []byte(`"acme"`))), "import")
	check.Equal(t, "the newest run", latestRun(t), theirs)

	check.Contains(t, exits(t, exitWaiting, "agent", "send", "last", "Well?").stderr, "Run "+own)
	check.Contains(t, exits(t, exitWaiting, "agent", "approve", "last").stderr, "Run "+own)
	check.Contains(t, exits(t, 0, "agent", "cancel", "last").stderr, "Cancelled "+own)
	check.Lacks(t, exits(t, 0, "delete", "last").stderr, conversation)
	exits(t, exitUsage, "delete", "last")
	exits(t, exitUsage, "agent", "cancel", "last")
}

func TestLastNamesACallOnlyIfNoOtherHasWaited(t *testing.T) {
	for _, parallel := range []bool{true, false} {
		isolate(t)
		answer := func(p agxtest.Prompt) *agxtest.Answer {
			calls := []agxtest.Call{{Name: "file", Arguments: fmt.Sprintf(`{"turn":%d}`, p.Turns)}}
			if parallel {
				calls = append(calls, agxtest.Call{Name: "file", Arguments: `{}`})
			}
			return &agxtest.Answer{Calls: calls}
		}
		serveSimulator(t, agxtest.SimulatorOptions{Answer: answer})
		exits(t, exitWaiting, "ask", "--tools", write(t, "tools.yaml", toolsOnly), "File them")

		approved := 0
		if !parallel {
			exits(t, exitWaiting, "agent", "approve", "last", "--call", "last")
			approved = 1
		}
		check.Contains(t, exits(t, exitUsage, "agent", "approve", "last", "--call", "last").stderr, "more than one call")
		ledgerHas(t, approved)
	}
}

func TestAStartOfAnIDNamesACallAmongAllThatTheRunHasHad(t *testing.T) {
	isolate(t)
	serveSimulator(t, agxtest.SimulatorOptions{Answer: func(p agxtest.Prompt) *agxtest.Answer {
		return &agxtest.Answer{Calls: []agxtest.Call{{Name: "file", Arguments: fmt.Sprintf(`{"turn":%d}`, p.Turns)}}}
	}})
	exits(t, exitWaiting, "ask", "--tools", write(t, "tools.yaml", toolsOnly), "File them")
	waiting := func() string {
		return exits(t, 0, "agent", "show", "last", "--json").json().Get("waiting").First().Get("call").Text()
	}
	approve := func(code int, call string) string {
		return exits(t, code, "agent", "approve", "last", "--call", call).stderr
	}

	first := waiting()
	check.Contains(t, approve(exitUsage, first[:3]), "at least 4 characters")
	check.Contains(t, approve(exitWaiting, first[:4]), "Call "+first+"\n")
	second := waiting()
	check.Contains(t, approve(exitUsage, first[:4]), "more than one call", first+"  file", second+"  file")
	check.Contains(t, approve(exitFailed, first), "is not waiting")
	ledgerHas(t, 1)
}

func TestANumberedCallsIDMustBeWhole(t *testing.T) {
	found, err := runCalls{all: []lookup.Candidate{{ID: "call_12"}}}.beginningWith(t.Context(), nil, "call_1", 1)
	check.NoError(t, err)
	check.Equal(t, "found", found, nil)
}

func TestAnUnknownIDIsSaidBeforeAnythingIsDeleted(t *testing.T) {
	isolate(t)
	exits(t, 0, "ask", "--simulate", "Kites")
	check.Contains(t, exits(t, exitUsage, "delete", "last", "nope").stderr, `"nope"`)
	check.Equal(t, "conversations", conversationCount(t), 1)
	check.Contains(t, exits(t, 0, "usage", "--key", "key_12").stderr, "no key has the id")
}

func TestAnIDThatIsTheWordLastWins(t *testing.T) {
	isolate(t)
	storeAs(t, "last", "about kites")
	storeAs(t, "lasting", "about clouds")
	check.Contains(t, exits(t, 0, "show", "last").stdout, "about kites")
}

func TestAStartOfAnIDNamesARun(t *testing.T) {
	isolate(t)
	older := pausedRun(t, clerkTeam)
	newer := pausedRun(t, clerkTeam)
	check.Contains(t, exits(t, exitUsage, "agent", "approve", "0").stderr, older, newer, "waiting: File it")
	before := exits(t, 0, "agent", "list", "--before", "last").stdout
	check.Contains(t, before, older)
	check.Lacks(t, before, newer)

	call := exits(t, 0, "agent", "show", "last", "--json").json().Get("waiting").First().Get("call").Text()
	approve := []string{"agent", "approve", strings.ToUpper(newer[:30]), "--call", call}
	check.Contains(t, exits(t, 0, approve...).stderr, "Run "+newer+"\n")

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
	check.Contains(t, exits(t, exitUsage, "agent", "approve", id, "--call", "last").stderr, "more than one call")
	ledgerHas(t, 0)
}

func TestAStartOfAnIDNamesAKey(t *testing.T) {
	isolate(t)
	first := exits(t, 0, "keys", "create", "--name", "desk", "--team", "support,billing", "--value", "plan=gold",
		"--value", "city=New York", "--json").json().Get("id").Text()
	check.Contains(t, exits(t, exitUsage, "keys", "revoke", "key_").stderr, "at least 8 characters")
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
