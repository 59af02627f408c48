package agxtest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agx-framework/agx/internal/check"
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
	return simulatedReply{status: res.StatusCode, header: res.Header, body: string(data), err: err}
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

	check.Equal(t, "the prompt", seen, Prompt{
		API:     "messages",
		Model:   "m",
		System:  "Be brief.",
		Text:    "Hi",
		Tools:   []string{"f"},
		Results: []PromptResult{{Name: "f", Output: "No", IsError: true}},
		Turns:   1,
	})
	check.Contains(t, got.body, `"text":"Again."`, `"input":{"n":10.50}`)
}

func TestSimulatorUsesFaultsInOrder(t *testing.T) {
	const azureURL = "http://127.0.0.1/openai/deployments/d/chat/completions?api-version=1"
	s := NewSimulator(SimulatorOptions{})
	s.Inject(
		Fault{Status: 529, Header: http.Header{"Retry-After": {"7"}}},
		Fault{},
		Fault{Status: 429, Code: "insufficient_quota"},
		Fault{Status: 502, Body: "<html>"},
	)

	for i, want := range []struct {
		url, phrase string
		status      int
		retryAfter  string
	}{
		{simulatedURL, `"type":"overloaded_error"`, 529, "7"},
		{simulatedURL, "simulated reply", 200, ""},
		{azureURL, `"type":"insufficient_quota"`, 429, ""},
		{simulatedURL, "<html>", 502, ""},
		{simulatedURL, "simulated reply", 200, ""},
	} {
		got := readSimulated(t.Context(), s.Client(), want.url, simulatedWhole)
		check.Equal(t, fmt.Sprint("the status of request ", i), got.status, want.status)
		check.Equal(t, fmt.Sprint("Retry-After of request ", i), got.header.Get("Retry-After"), want.retryAfter)
		check.Contains(t, got.body, want.phrase)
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
			check.Equal(t, fmt.Sprintf("events under %+v", c.fault), len(events)-1, c.events)
			check.Contains(t, events[len(events)-1], c.last)
			check.ErrorIs(t, got.err, c.err)
		})
	}
}

func TestSimulatorStopsWhenTheBodyIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewSimulator(SimulatorOptions{})
		s.Inject(Fault{Break: BreakStall}, Fault{})
		for range 2 {
			res, err := openSimulated(context.Background(), s.Client(), simulatedURL, simulatedStream)
			check.NoError(t, err)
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
	check.Contains(t, got.body, "message_start")
	if got.err == nil {
		t.Errorf("the body ended cleanly: %s", got.body)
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
		check.Equal(t, fmt.Sprint("requests with Record ", record), len(got), want)
		for _, req := range got {
			check.Equal(t, "the path", req.Path, "/v1/messages")
			check.Equal(t, "the body", string(req.Body), simulatedWhole)
		}
	}
}
