package agxtest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	simulatedURL    = "http://127.0.0.1/v1/messages"
	simulatedWhole  = `{"model":"m","max_tokens":99,"messages":[{"role":"user","content":"Hi"}]}`
	simulatedStream = `{"model":"m","max_tokens":99,"messages":[{"role":"user","content":"Hi"}],"stream":true}`
)

type simulatedReply struct {
	status int
	header http.Header
	body   string
	err    error
}

func openSimulated(ctx context.Context, client *http.Client, url, body string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Anthropic-Version", "2023-06-01")
	return client.Do(req)
}

func readSimulated(ctx context.Context, client *http.Client, url, body string) simulatedReply {
	res, err := openSimulated(ctx, client, url, body)
	if err != nil {
		return simulatedReply{err: err}
	}
	defer res.Body.Close()
	data, err := io.ReadAll(res.Body)
	return simulatedReply{res.StatusCode, res.Header, string(data), err}
}

func TestSimulatorFollowsAScript(t *testing.T) {
	var seen Prompt
	s := NewSimulator(SimulatorOptions{Answer: func(p Prompt) *Answer {
		seen = p
		return &Answer{Text: "Again.", Calls: []Call{{Name: "f", Arguments: `{"n":10.50}`}}}
	}})
	got := readSimulated(t.Context(), s.Client(), simulatedURL, `{"model":"m","max_tokens":99,"system":"Be brief.",
		"tools":[{"name":"f","input_schema":{"type":"object"}}],"messages":[{"role":"user","content":"Hi"},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"No","is_error":true}]}]}`)
	want := Prompt{API: "messages", Model: "m", System: "Be brief.", Text: "Hi", Tools: []string{"f"}, Results: []PromptResult{{"f", "No", true}}, Turns: 1}
	if diff := cmp.Diff(want, seen); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(got.body, `"text":"Again."`) || !strings.Contains(got.body, `"input":{"n":10.50}`) {
		t.Errorf("got %+v", got)
	}
}

func TestSimulatorUsesFaultsInOrder(t *testing.T) {
	s := NewSimulator(SimulatorOptions{})
	s.Inject(Fault{Status: 529, Header: http.Header{"Retry-After": {"7"}}}, Fault{},
		Fault{Status: 429, Code: "insufficient_quota"}, Fault{Status: 502, Body: "<html>"})
	for i, want := range []struct {
		url, phrase string
		status      int
	}{
		{simulatedURL, `"type":"overloaded_error"`, 529},
		{simulatedURL, "simulated reply", 200},
		{"http://127.0.0.1/openai/deployments/d/chat/completions?api-version=1", `"type":"insufficient_quota"`, 429},
		{simulatedURL, "<html>", 502},
		{simulatedURL, "simulated reply", 200},
	} {
		got := readSimulated(t.Context(), s.Client(), want.url, simulatedWhole)
		if got.status != want.status || !strings.Contains(got.body, want.phrase) || (got.header.Get("Retry-After") == "7") != (i == 0) {
			t.Errorf("request %d: %+v", i, got)
		}
	}
}

// A bubble's clock is fake, and it fails if a goroutine is left behind.
func TestSimulatorBreaksStreams(t *testing.T) {
	for _, c := range []struct {
		fault  Fault
		events int
		last   string
		err    error
	}{
		{Fault{Break: BreakError, After: 2}, 3, "overloaded_error", nil},
		{Fault{Break: BreakEOF, After: 2}, 2, "content_block_start", nil},
		{Fault{Break: BreakEOF, After: 999}, 13, "message_delta", nil},
		{Fault{Break: BreakReset, After: 1}, 1, "message_start", syscall.ECONNRESET},
		{Fault{Break: BreakReset}, 0, "", syscall.ECONNRESET},
		{Fault{Break: BreakStall, After: 1}, 1, "message_start", context.DeadlineExceeded},
		{Fault{Break: BreakSilence}, 0, "", context.DeadlineExceeded},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			s := NewSimulator(SimulatorOptions{Delay: time.Second})
			s.Inject(c.fault)
			got := readSimulated(ctx, s.Client(), simulatedURL, simulatedStream)
			events := strings.Split(got.body, "event: ")
			if len(events)-1 != c.events || !strings.Contains(events[len(events)-1], c.last) || !errors.Is(got.err, c.err) {
				t.Errorf("%+v: %d events in %+v", c.fault, len(events)-1, got)
			}
		})
	}
}

func TestSimulatorStopsWhenTheBodyIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSimulator(SimulatorOptions{})
		s.Inject(Fault{Break: BreakStall}, Fault{})
		for range 2 {
			res, err := openSimulated(context.Background(), s.Client(), simulatedURL, simulatedStream)
			if err != nil {
				t.Fatal(err)
			}
			res.Body.Close()
		}
	})
}

func TestSimulatorResetsARealConnection(t *testing.T) {
	s := NewSimulator(SimulatorOptions{})
	server := httptest.NewServer(s)
	defer server.Close()
	s.Inject(Fault{Break: BreakReset, After: 1})
	got := readSimulated(t.Context(), server.Client(), server.URL+"/v1/messages", simulatedStream)
	if got.err == nil || !strings.Contains(got.body, "message_start") {
		t.Errorf("got %+v", got)
	}
}

func TestSimulatorRecordsOnlyWhenAsked(t *testing.T) {
	for record, want := range map[bool]int{true: 8, false: 0} {
		s := NewSimulator(SimulatorOptions{Record: record})
		var clients sync.WaitGroup
		for range 8 {
			clients.Go(func() { readSimulated(t.Context(), s.Client(), simulatedURL, simulatedWhole) })
		}
		clients.Wait()
		got := s.Requests()
		if len(got) != want || record && (got[0].Path != "/v1/messages" || string(got[0].Body) != simulatedWhole) {
			t.Errorf("with Record %v: %v", record, got)
		}
	}
}
