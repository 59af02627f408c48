package gateway

import (
	"net/http"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/protocol/chat"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/messages"
	"github.com/agx-framework/agx/internal/protocol/responses"
	"github.com/agx-framework/agx/internal/secret"
)

// clientAPI is one of the three protocols in which a client holds a conversation.
type clientAPI struct {
	read      func(body []byte, limits agx.Limits, memory responses.Memory) (*inbound.Request, error)
	newWriter newWriter
	countBody func(tokens int) []byte
	// headers holds how the names of those begin that go on to a provider with the same protocol.
	headers []string
}

type newWriter func(*inbound.Request, *inbound.Output) inbound.Writer

// openAIHeaders leaves out those that pick an organization or a project, and Codex's that would thin the stream.
var openAIHeaders = []string{"openai-beta", "x-openai-", "x-codex-beta-features"}

var (
	chatCompletions = &clientAPI{read: withNoMemory(chat.Read), newWriter: chat.NewWriter, headers: openAIHeaders}
	responsesAPI    = &clientAPI{
		read: responses.Read, newWriter: responses.NewWriter, countBody: responses.CountBody, headers: openAIHeaders,
	}
	messagesAPI = &clientAPI{
		read: withNoMemory(messages.Read), newWriter: messages.NewWriter, countBody: messages.CountBody,
		headers: []string{"anthropic-"},
	}
)

func withNoMemory(
	read func([]byte, agx.Limits) (*inbound.Request, error),
) func([]byte, agx.Limits, responses.Memory) (*inbound.Request, error) {
	return func(body []byte, limits agx.Limits, _ responses.Memory) (*inbound.Request, error) {
		return read(body, limits)
	}
}

// passedHeaders returns those of a client's that go on, or nil. None that may hold a secret does.
func (p *clientAPI) passedHeaders(header http.Header) map[string]string {
	var passed map[string]string
	for name, values := range header {
		begins := func(start string) bool { return len(name) >= len(start) && strings.EqualFold(name[:len(start)], start) }
		if !slices.ContainsFunc(p.headers, begins) || secret.IsRequestField(name) {
			continue
		}
		if passed == nil {
			passed = map[string]string{}
		}
		passed[strings.ToLower(name)] = strings.Join(values, ",")
	}
	return passed
}

// sessionHeaders are those in which coding agents name their conversation.
var sessionHeaders = []string{"X-Claude-Code-Session-Id", "Session-Id", "X-Session-Affinity", "X-Session-Id"}

// affinityOf returns the key by which a request sticks to one member of a pool. With none, its history decides.
func affinityOf(in *inbound.Request, header http.Header) string {
	for _, name := range sessionHeaders {
		if session := header.Get(name); session != "" {
			return session
		}
	}
	return in.Session
}

// speaksMessages reports whether a request is from a client of Anthropic's. The header decides only where the path
// does not, since a program may send it to every address.
func speaksMessages(r *http.Request) bool {
	route := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/v1"), "/v1") // a wrong base URL repeats it
	isOpenAIs := strings.HasPrefix(r.Pattern, http.MethodPost)
	return strings.HasPrefix(route, "/messages") || (!isOpenAIs && r.Header.Get("Anthropic-Version") != "")
}
