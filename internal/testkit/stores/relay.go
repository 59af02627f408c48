package stores

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agx-framework/agx/internal/check"
)

// Relay stands between a store and its PostgreSQL server, to count and to cut.
type Relay struct {
	// Address is the store's, through the relay.
	Address string

	listener net.Listener
	sends    atomic.Int64
	fate     atomic.Pointer[func() Fate]

	mu   sync.Mutex
	open []net.Conn
}

// Fate is what a relay does with a commit. After all but Delivered, the client finds its connection cut.
type Fate int

const (
	// Delivered leaves it alone.
	Delivered Fate = iota
	// Dropped keeps it from the server.
	Dropped
	// Unanswered passes it on only when the client has had a moment to ask what became of it.
	Unanswered
)

// Always is for Strike, when the test has nothing else to do at that moment.
func Always(fate Fate) func() Fate { return func() Fate { return fate } }

// NewRelay puts a relay before a store until the test ends.
func NewRelay(t testing.TB, address string) *Relay {
	t.Helper()
	target, err := url.Parse(address)
	check.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.NoError(t, err)
	server := target.Host
	target.Host = listener.Addr().String()

	r := &Relay{Address: WithParameter(t, target.String(), "sslmode", "disable"), listener: listener}
	t.Cleanup(r.Stop)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.serve(client, server)
		}
	}()
	return r
}

// Sends counts what clients have sent in one piece. Each waits for its answer, so these are round trips.
func (r *Relay) Sends() int64 { return r.sends.Load() }

// Strike has a function decide the fate of the nth commit from now: a COMMIT, or the statement of a journal's fast
// path, which needs none. The function that it returns reports whether there have been that many.
func (r *Relay) Strike(n int64, decide func() Fate) (hasStruck func() bool) {
	var commits atomic.Int64
	r.fate.Store(new(func() Fate {
		if commits.Add(1) == n {
			return decide()
		}
		return Delivered
	}))
	return func() bool { return commits.Load() >= n }
}

// Cut ends the open connections without a word, as a crash does.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.open {
		conn.Close()
	}
	r.open = nil
}

// Stop cuts the connections, and takes no more.
func (r *Relay) Stop() {
	r.listener.Close()
	r.Cut()
}

func (r *Relay) serve(client net.Conn, host string) {
	defer client.Close()
	server, err := net.Dial("tcp", host)
	if err != nil {
		return
	}
	r.mu.Lock()
	r.open = append(r.open, client, server)
	r.mu.Unlock()

	go r.forward(client, server)
	_, _ = io.Copy(client, server)
}

// forward passes on what the client sends, until a connection ends or is to be cut.
func (r *Relay) forward(client, server net.Conn) {
	defer server.Close()
	buffer := make([]byte, 32<<10)
	var commits commitFinder
	for {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		r.sends.Add(1)

		commits.learn(buffer[:n])
		fate := Delivered
		if decide := r.fate.Load(); decide != nil && commits.isCommit(buffer[:n]) {
			fate = (*decide)()
		}
		if fate == Dropped {
			return
		}
		if fate == Unanswered {
			client.Close()
			time.Sleep(50 * time.Millisecond)
		}
		if _, err := server.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// commitMessage is a COMMIT as the driver sends it: a simple query, with its length.
var commitMessage = []byte("Q\x00\x00\x00\x0bcommit\x00")

// fastPathParse matches the message that prepares a statement of a journal's fast path, and captures its name.
var fastPathParse = regexp.MustCompile(`(stmtcache_[0-9a-f]+)\x00WITH held AS`)

// commitFinder tells the commits among what one connection sends.
type commitFinder struct {
	// fastPaths holds the names of those statements, once they have been prepared.
	fastPaths [][]byte
}

func (f *commitFinder) learn(sent []byte) {
	if match := fastPathParse.FindSubmatch(sent); match != nil {
		f.fastPaths = append(f.fastPaths, bytes.Clone(match[1]))
	}
}

func (f *commitFinder) isCommit(sent []byte) bool {
	const bindMessage = 'B'
	isNamed := func(name []byte) bool { return bytes.Contains(sent, name) }
	runsFastPath := sent[0] == bindMessage && slices.ContainsFunc(f.fastPaths, isNamed)
	return runsFastPath || bytes.Equal(sent, commitMessage)
}
