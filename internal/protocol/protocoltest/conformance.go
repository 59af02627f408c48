package protocoltest

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/yamlx"
)

// Case is one exchange. A file holds several, by name, so a new one needs no new Go.
// JSON is compared exactly, key order too. What a case leaves out is not checked.
type Case struct {
	// Request is as a provider gets it, already fitted. Its keys are laid over the default request's.
	Request jsonx.Value `json:"request"`
	// Model says what the model accepts.
	Model agx.ModelInfo `json:"model"`
	// Codec is laid over the codec's own fields.
	Codec jsonx.Value `json:"codec"`

	// Path, Wire, Params and Warnings are what the request must encode to. An upload's Wire is its summary.
	Path     string            `json:"path"`
	Wire     jsonx.Value       `json:"wire"`
	Params   jsonx.Value       `json:"params"`
	Warnings []agx.WarningCode `json:"warnings"`

	// The reply is a Body or a list of Events. A string stands for its own text, and not for a JSON string.
	Status int           `json:"status"`
	Body   jsonx.Value   `json:"body"`
	Events []jsonx.Value `json:"events"`

	// These are what the reply must decode to. A case with neither Stop nor Error must be an embedding.
	Parts      jsonx.Value    `json:"parts"`
	Segments   []agx.Segment  `json:"segments"`
	Embeddings [][]float32    `json:"embeddings"`
	Deltas     []string       `json:"deltas"`
	Stop       agx.StopReason `json:"stop"`
	Incomplete bool           `json:"incomplete"`
	Usage      *agx.Usage     `json:"usage"`
	Billing    *agx.Billing   `json:"billing"`
	Error      *agx.Error     `json:"error"`
	// Replay lists what the next request must hold, in order, when it continues from the reply.
	Replay []jsonx.Value `json:"replay"`
}

// Conformance runs the cases in testdata/*.yaml against a codec, with no Client and no HTTP.
// The default request is JSON, such as that of a greeting.
func Conformance[C protocol.Codec](t *testing.T, codec C, defaultRequest string) {
	files, err := filepath.Glob("testdata/*.yaml")
	check.NoError(t, err)
	if len(files) == 0 {
		t.Fatal("testdata holds no cases")
	}
	for _, file := range files {
		document, err := yamlx.ReadFile(file)
		check.NoError(t, err)
		var cases map[string]Case
		check.NoError(t, yamlx.Decode(document, &cases))
		for name, c := range cases {
			t.Run(filepath.Base(file)+"/"+name, func(t *testing.T) {
				adjusted := codec
				if c.Codec != nil {
					check.NoError(t, jsonx.UnmarshalStrict(c.Codec, &adjusted))
				}
				c.run(t, adjusted, jsonx.Value(defaultRequest))
			})
		}
	}
}

// Greeting is the default request for a codec of conversations.
const Greeting = `{"type":"text","model":"m","messages":[{"role":"user","content":"Hi"}]}`

func (c *Case) run(t *testing.T, codec protocol.Codec, request jsonx.Value) {
	hasReply := c.Body != nil || c.Events != nil
	if c.Wire == nil && c.Params == nil && !hasReply {
		t.Fatal("the case checks nothing")
	}
	if c.Request != nil {
		request = jsonx.Merge(request, c.Request)
	}
	var req agx.Request
	check.NoError(t, req.UnmarshalJSON(request))
	req.Stream = req.Stream || c.Events != nil
	c.Model.Dialect = agx.Dialect{API: "api", Host: "host"}
	c.Model.Name = cmp.Or(c.Model.Name, req.Model)

	encoded, err := codec.Encode(&req, c.Model)
	check.NoError(t, err)
	c.checkEncoded(t, encoded)
	if !hasReply {
		return
	}

	last, deltas := c.decode(codec, &req, encoded)
	c.checkOutcome(t, last)
	if c.Deltas != nil {
		check.Equal(t, "deltas", deltas, c.Deltas)
	}
	if last.Response != nil {
		c.checkResponse(t, last.Response)
	} else if c.Parts != nil || c.Usage != nil {
		t.Fatal("there is no partial response")
	}
	if c.Replay != nil {
		c.checkReplay(t, codec, req, last.Response)
	}
}

func (c *Case) checkEncoded(t *testing.T, encoded *protocol.Request) {
	if c.Path != "" {
		check.Equal(t, "path", encoded.Path, c.Path)
	}
	if encoded.Summary != nil {
		checkJSON(t, "summary of the form", encoded.Summary, c.Wire)
	} else {
		checkJSON(t, "wire request", encoded.Body, c.Wire)
	}
	checkJSON(t, "request_params", encoded.Params, c.Params)
	var codes []agx.WarningCode
	for _, w := range encoded.Warnings {
		codes = append(codes, w.Code)
	}
	check.Equal(t, "warnings", codes, c.Warnings)
}

func checkJSON(t *testing.T, what string, got []byte, want jsonx.Value) {
	t.Helper()
	if want != nil {
		check.Equal(t, what, string(got), string(jsonx.Compact(want)))
	}
}

// decode returns the last event that the case's reply yields, and the pieces in the deltas before it.
func (c *Case) decode(codec protocol.Codec, req *agx.Request, encoded *protocol.Request) (agx.Event, []string) {
	var last agx.Event
	var deltas []string
	reply := protocol.NewReply(req, &c.Model, func(ev agx.Event, _ error) bool {
		last = ev
		if ev.Name.IsDelta() {
			deltas = append(deltas, ev.Part.Text+ev.Part.Arguments)
		}
		return true
	})
	reply.Response.RequestParams = encoded.Params
	reply.Errors = protocol.ErrorReader{Own: codec.Errors()}

	if err := c.feed(reply, codec.NewDecoder(reply)); err != nil {
		reply.YieldError(asCutIfItEnded(err))
	} else {
		reply.YieldResponse()
	}
	return last, deltas
}

func (c *Case) feed(reply *protocol.Reply, decoder protocol.Decoder) error {
	if c.Status != 0 {
		return reply.Errors.FromStatus(c.Status, "", textOf(c.Body))
	}
	if reader, ok := decoder.(protocol.BodyReader); ok && c.Events == nil {
		return reader.ReadBody(strings.NewReader(string(textOf(c.Body))))
	}
	if c.Events == nil {
		return protocol.DecodeBody(reply, decoder, textOf(c.Body))
	}

	stream := protocol.NewStream(reply, decoder)
	for _, event := range c.Events {
		if err := stream.Decode(protocol.Event{Data: textOf(event)}); err != nil {
			return stream.StoppedBy(err)
		}
		if reply.Closed() {
			return nil
		}
	}
	return stream.StoppedBy(io.EOF)
}

func textOf(value jsonx.Value) []byte {
	if value.Kind() == '"' {
		return value.Bytes()
	}
	return value
}

// asCutIfItEnded stands in for the transport, which is what names the end of a connection.
func asCutIfItEnded(err error) *agx.Error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &agx.Error{Kind: agx.KindCutStream, Retryable: true}
	}
	return agx.AsError(err)
}

func (c *Case) checkOutcome(t *testing.T, last agx.Event) {
	if (last.Error == nil) != (c.Error == nil) {
		t.Fatalf("the error is %v, want %v", last.Error, c.Error)
	}
	if c.Error != nil {
		check.Equal(t, "kind", last.Error.Kind, c.Error.Kind)
		check.Equal(t, "retryable", last.Error.Retryable, c.Error.Retryable)
		check.Contains(t, last.Error.Message, c.Error.Message)
		if c.Error.Code != "" {
			check.Equal(t, "code", last.Error.Code, c.Error.Code)
		}
		return
	}
	status := agx.StatusCompleted
	if c.Incomplete {
		status = agx.StatusIncomplete
	}
	check.Equal(t, "status", last.Response.Object.Status, status)
	check.Equal(t, "stop reason", last.Response.Object.StopReason, c.Stop)
}

func (c *Case) checkResponse(t *testing.T, res *agx.Response) {
	message, err := res.Messages[0].MarshalJSON()
	check.NoError(t, err)
	checkJSON(t, "parts", jsonx.Value(message).Get("content"), c.Parts)
	check.Equal(t, "segments", res.Messages[0].Segments, c.Segments)
	check.Equal(t, "embeddings", res.Embeddings, c.Embeddings)
	if c.Usage != nil {
		check.Equal(t, "usage", res.Usage, *c.Usage)
	}
	if c.Billing != nil {
		check.Equal(t, "billing", res.Billing, *c.Billing)
	}
}

func (c *Case) checkReplay(t *testing.T, codec protocol.Codec, req agx.Request, res *agx.Response) {
	turn := res.Messages[0]
	turn.Role = agx.RoleAssistant
	req.Messages = append(slices.Clip(req.Messages), turn)
	next, err := codec.Encode(&req, c.Model)
	check.NoError(t, err)

	pieces := make([]string, len(c.Replay))
	for i, piece := range c.Replay {
		pieces[i] = string(jsonx.Compact(piece))
	}
	check.Contains(t, next.Body, strings.Join(pieces, ","))
}
