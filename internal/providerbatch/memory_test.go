package providerbatch_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	pb "github.com/agx-framework/agx/internal/providerbatch"
	"github.com/agx-framework/agx/internal/testkit"
)

// bulk is a batch of lines of 2 KB, at a provider that keeps nothing. The simulator would fill the heap by itself.
type bulk struct {
	lines int
	// before is the live heap at the start, and most the highest that it was seen to be.
	before, most int
}

var padding = strings.Repeat("word ", 400)

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func (b *bulk) measure() { b.most = max(b.most, liveHeap()) }

func (b *bulk) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		_, _ = io.CopyN(io.Discard, req.Body, req.ContentLength/2)
		b.measure()
		_, _ = io.Copy(io.Discard, req.Body)
	}
	const result = `{"custom_id":"%d","result":{"type":"succeeded","message":{"content":[{"type":"text","text":%q}],` +
		`"stop_reason":"end_turn","usage":{"input_tokens":500,"output_tokens":500}}}}` + "\n"
	if !strings.HasSuffix(req.URL.Path, "/results") {
		const batch = `{"id":"b","processing_status":"ended","request_counts":{"succeeded":%d}}`
		return testkit.Replying(http.StatusOK, fmt.Sprintf(batch, b.lines))(req)
	}

	reader, writer := io.Pipe()
	go func() {
		buffered := bufio.NewWriter(writer)
		for i := range b.lines {
			fmt.Fprintf(buffered, result, i, padding)
		}
		writer.CloseWithError(buffered.Flush())
	}()
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: reader}, nil
}

// run takes every line through every step, and returns by how much the live heap grew at most.
func (b *bulk) run(t testing.TB) int {
	client := clientOf(t, "http://127.0.0.1", agx.HTTPOptions{Client: &http.Client{Transport: b}})
	req := &agx.Request{Model: onMessages, Messages: []agx.Message{agx.User(padding)}}
	first, err := pb.Prepare(t.Context(), client, "0", req)
	check.NoError(t, err)
	b.before = liveHeap()

	batch, err := pb.Submit(t.Context(), client, first.Group, "tag", func(yield func([]byte, error) bool) {
		for i := range b.lines {
			p, err := pb.Prepare(t.Context(), client, strconv.Itoa(i), req)
			check.NoError(t, err)
			yield(p.Line, nil)
		}
		b.measure()
	})
	check.NoError(t, err)

	var total agx.USD
	for result, err := range pb.Results(t.Context(), client, first.Group, batch.ID) {
		check.NoError(t, err)
		res, err := pb.Complete(t.Context(), client, first.Group, req, result)
		check.NoError(t, err)
		total = total.Add(res.Cost.USD)
		if result.ID == strconv.Itoa(b.lines-1) {
			b.measure()
		}
	}
	check.Equal(t, "the cost", total, agx.Dollars(float64(3*b.lines)/1000))
	return b.most - b.before
}

func TestMemoryDoesNotFollowTheSizeOfABatch(t *testing.T) {
	if grown := (&bulk{lines: 2000}).run(t); grown > 1<<20 {
		t.Errorf("4 MB of lines, and as much of results, grew the heap by %d bytes", grown)
	}
}

func BenchmarkAFullBatch(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64((&bulk{lines: 100_000}).run(b)), "heap-growth-bytes")
	}
}
