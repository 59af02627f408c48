// Package sdk checks the simulator with code that is not AGX's. The vendors' SDKs write the requests and read the
// replies; AGX then gets the same bytes, and must read the same.
//
// Begin reading at conversation_test.go, whose cases run on every protocol. responses_test.go, messages_test.go and
// chat_test.go each hold such a conversation through an SDK. clouds_test.go does the same on Google's and
// Amazon's routes, with gemini_test.go and converse_test.go. batch_test.go has the two batch APIs.
package sdk

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
)

// baseURL is never dialled: the simulator is the transport.
const baseURL = "http://127.0.0.1"

// rig is a test with a simulator. It keeps the last reply that an SDK got, in order to give the same to AGX.
type rig struct {
	*testing.T
	simulator *agxtest.Simulator
	last      http.Response
	lastBody  []byte
}

func newRig(t *testing.T) *rig {
	return &rig{T: t, simulator: agxtest.NewSimulator(agxtest.SimulatorOptions{ParallelCalls: true})}
}

// httpClient is for an SDK. It calls the simulator, and keeps the reply.
func (r *rig) httpClient() *http.Client {
	return &http.Client{Transport: testkit.Transport(r.callAndKeep)}
}

func (r *rig) callAndKeep(req *http.Request) (*http.Response, error) {
	res, err := r.simulator.Client().Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	r.last = *res
	r.lastBody, err = io.ReadAll(res.Body)
	return r.lastReply(), err
}

// lastReply returns a copy of the kept reply, whose body is still to be read.
func (r *rig) lastReply() *http.Response {
	res := r.last
	res.Body = io.NopCloser(bytes.NewReader(r.lastBody))
	return &res
}

// replay gives the last reply to AGX, as the answer to req.
func (r *rig) replay(req *agx.Request) (*agx.Response, error) {
	transport := testkit.Transport(func(*http.Request) (*http.Response, error) { return r.lastReply(), nil })
	opts := testkit.Options(baseURL, agx.HTTPOptions{Client: &http.Client{Transport: transport}})
	opts.Retries = new(0)
	client, err := agx.NewClient(opts)
	check.NoError(r, err)
	return client.Do(r.Context(), req)
}

func (r *rig) mustReplay(req *agx.Request) *agx.Response {
	r.Helper()
	res, err := r.replay(req)
	check.NoError(r, err)
	return res
}

// agree reports a difference between the two readings of one thing. The SDK's is the one that is wanted.
func agree[T any](r *rig, what string, bySDK, byAGX T) {
	r.Helper()
	check.Equal(r, what+", as the SDK and as AGX read it", byAGX, bySDK)
}

// stream is what both SDKs return for a streamed call.
type stream[E any] interface {
	Next() bool
	Current() E
	Err() error
	Close() error
}

// drain visits every event, closes the stream and returns its error.
func drain[E any](s stream[E], visit func(E)) error {
	defer s.Close()
	for s.Next() {
		visit(s.Current())
	}
	return s.Err()
}
