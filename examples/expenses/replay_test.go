package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/replay"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/sqlite"
)

// outcome is what two runs of the team must share.
type outcome struct {
	Status agent.Status
	// Said holds each reply, in no order, since agents work at once.
	Said []string
	// Calls, Tokens and USD count real and simulated calls alike.
	Calls, Tokens int
	USD           agx.USD
}

// fileLunch runs the team to its end. Each half has a client of its own, as it would in a process of its own.
func fileLunch(t *testing.T, st *store.Store, baseURL, key string, connect func() *http.Client) (outcome, store.Totals) {
	runner := func() *agent.Runner {
		made, err := newRunner(&config.Config{HTTPClient: connect(), Providers: map[string]config.Provider{
			"openai": {BaseURL: baseURL + "/v1", APIKey: key},
			"claude": {BaseURL: baseURL, APIKey: key},
		}}, st)
		check.NoError(t, err)
		return made
	}
	var said []string
	listen := func(ev agent.Event) {
		if ev.Name != agent.ModelReplied {
			return
		}
		said = append(said, ev.Agent+": "+ev.Response.Text())
		for _, call := range ev.Response.ToolCalls() {
			said = append(said, fmt.Sprint(ev.Agent, call.CallID, call.Name, call.Arguments))
		}
	}

	files := []agx.File{{Data: photo}, {Data: note}}
	run, err := runner().Run(t.Context(), agent.Input{Team: "expenses", Prompt: "File this lunch.", Files: files, OnEvent: listen})
	check.NoError(t, err)
	if len(run.Waiting) != 1 {
		t.Fatalf("the run is %s: %s %v", run.Status, run.Detail, run.Error)
	}
	second := runner()
	_, err = second.Decide(t.Context(), run.ID, agent.Decision{Call: run.Waiting[0].Call, Action: agent.Approve})
	check.NoError(t, err)
	run, err = second.Resume(t.Context(), run.ID, agent.ResumeOptions{OnEvent: listen})
	check.NoError(t, err)

	slices.Sort(said)
	totals := run.Totals
	return outcome{
		Status: run.Status,
		Said:   said,
		Calls:  totals.Calls,
		Tokens: totals.InputTokens + totals.OutputTokens,
		USD:    totals.USD.Add(totals.SimulatedUSD),
	}, totals
}

func TestTheTeamReplaysAHundredTimes(t *testing.T) {
	const replays = 100
	folder := t.TempDir()
	recordings := t.TempDir()
	ledger := filepath.Join(folder, "ledger.jsonl")
	t.Setenv("LEDGER_FILE", ledger)
	st, err := sqlite.Open(t.Context(), filepath.Join(folder, "agx.db"))
	check.NoError(t, err)
	defer st.Close()

	provider := httptest.NewServer(agxtest.NewSimulator(agxtest.SimulatorOptions{}))
	want, _ := fileLunch(t, st, provider.URL, "key-0123456789", func() *http.Client {
		recorder, err := replay.NewRecorder(recordings, nil)
		check.NoError(t, err)
		return recorder.Client()
	})
	provider.Close()
	check.Equal(t, "the recorded run's status", want.Status, agent.StatusCompleted)
	filed, err := os.ReadFile(ledger)
	check.NoError(t, err)

	for range replays {
		got, totals := fileLunch(t, st, provider.URL, "${NO_SUCH_KEY}", sync.OnceValue(func() *http.Client {
			player, err := replay.Open(recordings)
			check.NoError(t, err)
			return player
		}))
		check.Equal(t, "the outcome", got, want)
		check.Equal(t, "what was really spent", totals.USD, agx.USD{})
	}
	all, err := os.ReadFile(ledger)
	check.NoError(t, err)
	check.Equal(t, "the ledger", all, slices.Repeat(filed, 1+replays))
}
