// Package sdk checks the simulator with code that is not AGX's. The vendors' SDKs write the requests and read the
// replies; AGX then gets the same bytes, and must read the same.
package sdk

import (
	"bytes"
	"io"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/provider/claude"
	"github.com/agx-framework/agx/provider/openai"
	"github.com/agx-framework/agx/provider/openaichat"
)

// baseURL is never dialled: the simulator is the transport.
const baseURL = "http://127.0.0.1"

// rig is a simulator that keeps its last reply.
type rig struct {
	*testing.T
	simulator *agxtest.Simulator
	last      http.Response
	lastBody  []byte
}

func newRig(t *testing.T) *rig {
	return &rig{T: t, simulator: agxtest.NewSimulator(agxtest.SimulatorOptions{ParallelCalls: true})}
}

func (r *rig) recording() *http.Client {
	return &http.Client{Transport: testkit.Transport(func(req *http.Request) (*http.Response, error) {
		res, err := r.simulator.Client().Transport.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		defer res.Body.Close()
		r.last = *res
		r.lastBody, err = io.ReadAll(res.Body)
		return r.lastReply(), err
	})}
}

func (r *rig) lastReply() *http.Response {
	res := r.last
	res.Body = io.NopCloser(bytes.NewReader(r.lastBody))
	return &res
}

// replay gives the last reply to AGX, as the answer to req.
func (r *rig) replay(req *agx.Request) (*agx.Response, error) {
	options := agx.HTTPOptions{Client: &http.Client{Transport: testkit.Transport(func(*http.Request) (*http.Response, error) { return r.lastReply(), nil })}}
	client, err := agx.NewClient(agx.Options{Retries: new(0), Providers: map[string]agx.Provider{
		"openai":      openai.New(openai.Config{APIKey: testkit.Key, BaseURL: baseURL, HTTP: options}),
		"openai-chat": openaichat.New(openaichat.Config{APIKey: testkit.Key, BaseURL: baseURL, HTTP: options}),
		"claude":      claude.New(claude.Config{APIKey: testkit.Key, BaseURL: baseURL, HTTP: options}),
	}})
	check.NoError(r, err)
	return client.Do(r.Context(), req)
}

func (r *rig) mustReplay(req *agx.Request) *agx.Response {
	r.Helper()
	res, err := r.replay(req)
	check.NoError(r, err)
	return res
}

func (r *rig) agree(bySDK, byAGX any) {
	r.Helper()
	if diff := cmp.Diff(bySDK, byAGX); diff != "" {
		r.Errorf("the SDK (-) and AGX (+) disagree:\n%s", diff)
	}
}

// stream is what both SDKs return for a streamed call.
type stream[E any] interface {
	Next() bool
	Current() E
	Err() error
	Close() error
}

func drain[E any](s stream[E], visit func(E)) error {
	defer s.Close()
	for s.Next() {
		visit(s.Current())
	}
	return s.Err()
}
