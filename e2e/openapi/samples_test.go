package openapi

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
)

const samplesHead = `import type { components, paths } from "./agx.js";
type Schemas = components["schemas"];
type Got<Path extends keyof paths> =
  paths[Path] extends { get: { responses: { 200: { content: { "application/json": infer Body } } } } } ? Body : never;
`

// sampler writes a server's answers as TypeScript. Each is a literal, so a key that its type lacks is an error too.
type sampler struct {
	t      *testing.T
	api    harness.API
	source bytes.Buffer
}

// takeSamples returns a program that compiles only if the server's answers fit their types.
func takeSamples(t *testing.T, api harness.API) []byte {
	s := &sampler{t: t, api: api}
	s.source.WriteString(samplesHead)
	s.sampleRequests()
	s.sampleRun()
	for _, path := range []string{"/conversations", "/runs", "/keys", "/usage", "/models", "/teams", "/me"} {
		s.get(path, path)
	}

	check.Contains(t, s.source.String(), `"stream.text.delta"`, `"stream.json.delta"`, `"stream.reasoning.done"`,
		`"stream.tool_call.delta"`, `"stream.image.done"`, `"stream.completed"`, `"embeddings"`, `"segments"`,
		`"tool_result"`, `"run.waiting"`, `"run.decided"`, `"run.ended"`, `"cap_resets_at"`)
	return s.source.Bytes()
}

func (s *sampler) add(typeName string, value []byte) {
	fmt.Fprintf(&s.source, "void (%s satisfies %s);\n", bytes.TrimSpace(value), typeName)
}

// addReply takes a success whose type is a component.
func (s *sampler) addReply(component string, reply harness.Reply) jsonx.Value {
	check.NoError(s.t, reply.Err())
	s.add(fmt.Sprintf("Schemas[%q]", component), reply.Body)
	return reply.Body
}

func (s *sampler) addEvents(component string, reply harness.Reply) {
	check.NoError(s.t, reply.Err())
	for line := range bytes.Lines(reply.Body) {
		if data, isData := bytes.CutPrefix(line, []byte("data: ")); isData {
			s.add(fmt.Sprintf("Schemas[%q]", component), data)
		}
	}
}

// get reads a path, whose type is that of a route.
func (s *sampler) get(route, path string) {
	reply := s.api.Get(s.t.Context(), path)
	check.NoError(s.t, reply.Err())
	s.add(fmt.Sprintf("Got<%q>", "/api/v1"+route), reply.Body)
}

func (s *sampler) sampleRequests() {
	const hello = `"messages":[{"role":"user","content":[{"type":"text","text":"Hi"}]}]`
	audio := base64.StdEncoding.EncodeToString(append([]byte("ID3\x04"), make([]byte, 2000)...))
	requests := []string{
		`"model":"text-embedding-3-small","input":["a","b"],"dimensions":4`,
		`"model":"whisper-1","file":{"base64":"` + audio + `"},"response_format":"verbose_json"`,
		`"model":"gpt-image-1","type":"image",` + hello,
	}
	for _, model := range []string{`"model":"gpt-6-luna",`, `"model":"claude-sonnet-5-5",`} {
		requests = append(requests,
			model+hello+`,"reasoning":{"effort":"low"}`,
			model+hello+`,"schema":{"type":"array","items":{"type":"string"}}`,
			model+hello+`,"tools":[{"name":"look","parameters":{"type":"object","properties":{"at":{"type":"string"}}}}]`)
	}

	ctx := s.t.Context()
	for _, members := range requests {
		s.add(`Schemas["request"]`, []byte("{"+members+"}"))
		reply := s.addReply("response", s.api.Post(ctx, "/requests", "{"+members+"}"))
		s.addEvents("event", s.api.Post(ctx, "/requests", `{"stream":true,`+members+"}"))
		if id := reply.Get("conversation").Text(); id != "" {
			s.get("/conversations/{id}", "/conversations/"+id)
		}
	}

	refused := s.api.Post(ctx, "/requests", `{"model":"gpt-6-luna","temperature":9,`+hello+"}")
	check.Equal(s.t, "the status of a bad request", refused.Status, http.StatusBadRequest)
	s.add(`Schemas["Failure"]`, refused.Body)
}

func (s *sampler) sampleRun() {
	ctx := s.t.Context()
	id := s.addReply("Run", s.api.Post(ctx, "/runs", `{"prompt":"File this lunch"}`)).Get("id").Text()
	harness.Await(s.t, "the run to wait", func() bool {
		run, err := s.api.Run(ctx, id)
		check.NoError(s.t, err)
		return run.Status == agent.StatusWaiting
	})
	s.get("/runs/{id}", "/runs/"+id)

	s.addReply("Run", s.api.Post(ctx, "/runs/"+id+"/approve", "{}"))
	s.addEvents("RunEvent", s.api.Get(ctx, "/runs/"+id+"/events"))
	s.get("/runs/{id}", "/runs/"+id)
}
