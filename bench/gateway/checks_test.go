package main

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/check"
)

// serve returns a contender for a handler, which is served on loopback until the test ends.
func serve(t *testing.T, handler http.Handler) *contender {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	port := server.Listener.Addr().(*net.TCPAddr).Port
	return newContender("a test", strconv.Itoa(port), providerKey)
}

// edit replaces a piece of text wherever it is. The zero value changes nothing.
type edit struct{ from, to string }

func (e edit) apply(data []byte) []byte { return bytes.ReplaceAll(data, []byte(e.from), []byte(e.to)) }

// cheat is a gateway that changes what passes through it.
type cheat struct {
	request, reply edit
	// elsewhere answers without asking the provider that the benchmark watches.
	elsewhere bool
}

func (c cheat) before(behind *provider) http.HandlerFunc {
	if c.elsewhere {
		behind = newProvider()
	}
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the provider refuses what is cut
		reply := httptest.NewRecorder()
		behind.ServeHTTP(reply, httptest.NewRequest(r.Method, r.URL.Path, bytes.NewReader(c.request.apply(body))))
		_, _ = w.Write(c.reply.apply(reply.Body.Bytes()))
	}
}

func takeTurnThrough(t *testing.T, c cheat, work workload) ([]timing, error) {
	behind := newProvider()
	return takeTurn(t.Context(), &site{direct: serve(t, behind)}, serve(t, c.before(behind)), work)
}

var (
	shortWhole    = workload{size: short, behind: chat}
	longWhole     = workload{size: long, behind: chat}
	shortStreamed = workload{size: short, behind: chat, streamed: true}
)

func TestHonestGatewayIsTimed(t *testing.T) {
	for _, work := range []workload{shortWhole, longWhole, shortStreamed} {
		timings, err := takeTurnThrough(t, cheat{}, work)
		check.NoError(t, err)
		check.Equal(t, "calls of "+work.name(), len(timings), callsInTurn)
	}
}

func TestGatewayThatDoesLessIsCaught(t *testing.T) {
	untranslated := workload{size: short, behind: messages}
	firstMessage := `{"role":"system","content":` + strconv.Quote(long.history[0].Content) + `},`
	for _, c := range []struct {
		work  workload
		cheat cheat
		want  string
	}{
		{longWhole, cheat{request: edit{firstMessage, ""}}, "there are 99 messages"},
		{longWhole, cheat{request: edit{`\n`, " "}}, "at the provider: message 0"},
		{longWhole, cheat{request: edit{`"assistant"`, `"user"`}}, "at the provider: message 2"},
		{shortWhole, cheat{request: edit{"max_completion_tokens", "other"}}, "maxTokens:0"},
		{shortWhole, cheat{request: edit{"#2.", "#1."}}, "ticket 1 is"},
		{shortWhole, cheat{elsewhere: true}, "got 0 requests"},
		{untranslated, cheat{}, "the settings are {path:" + chatPath},
		{shortWhole, cheat{reply: edit{"usage", "other"}}, "inputTokens:0"},
		{shortStreamed, cheat{reply: edit{" by", ""}}, "you Friday"},
		{shortStreamed, cheat{reply: edit{`"stop"`, "null"}}, "finishReason: "},
		{shortStreamed, cheat{reply: edit{doneEvent, ""}}, "does not end with [DONE]"},
		{shortStreamed, cheat{reply: edit{firstWord, ""}}, "had no text"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := takeTurnThrough(t, c.cheat, c.work)
			if err == nil {
				t.Fatal("it was not caught")
			}
			check.Contains(t, err.Error(), c.want)
		})
	}
}

func TestStreamsAreHeldUntilAllAreOpen(t *testing.T) {
	const streams = 5
	behind := newProvider()
	direct := serve(t, behind)
	// Each stream counts, as it ends, how many have reached the provider.
	arrived := make(chan int, streams)
	gateway := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		behind.ServeHTTP(w, r)
		behind.mu.Lock()
		defer behind.mu.Unlock()
		arrived <- len(behind.received)
	}))

	requests, err := gateway.nextRequests(shortStreamed, streams)
	check.NoError(t, err)
	check.NoError(t, holdStreams(t.Context(), direct, gateway, requests))
	check.Equal(t, "streams open when the first ended", <-arrived, streams)
}

func TestLongRequestIsWhatItClaims(t *testing.T) {
	req, err := longWhole.request(1)
	check.NoError(t, err)
	var text strings.Builder
	for _, m := range req.messages {
		text.WriteString(m.Content)
	}
	check.Equal(t, "messages", len(req.messages), 100)
	check.Equal(t, "kB of text, rounded", (text.Len()+500)/1000, 100)
	check.Contains(t, text.String(), "\n", `"`, "ü")
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		agx  time.Duration
		peer *time.Duration
		want string
	}{
		{290, new(time.Duration(100)), "1 of 1 targets"},
		{310, new(time.Duration(100)), "0 of 1 targets"},
		{-10, new(time.Duration(100)), "0 of 1 targets"},
		{100, new(time.Duration(-10)), "0 of 1 targets"},
		{100, nil, "0 of 0 targets"},
	} {
		r := newReport()
		r.addLatency(benchCase{storageOff, shortWhole}, latencies{agx: c.agx, peer: c.peer})
		check.Contains(t, r.markdown(), c.want)
	}
}
