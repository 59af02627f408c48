package sim

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// batchCall is a request to one of the routes for batches and files.
type batchCall struct {
	Request
	id    string // of the batch or the file in the path
	query url.Values
	// origin is the scheme and the host by which the client came.
	origin string
}

// batchRoutes goes by the end of a path, in which * stands for an id. Anthropic's come first, since they end alike.
var batchRoutes = []struct {
	method, path string
	handle       func(*Server, batchCall) (reply, *apiError)
}{
	{method: http.MethodPost, path: "messages/batches", handle: (*Server).createMessageBatch},
	{method: http.MethodGet, path: "messages/batches", handle: (*Server).listMessageBatches},
	{method: http.MethodGet, path: "messages/batches/*", handle: (*Server).getMessageBatch},
	{method: http.MethodDelete, path: "messages/batches/*", handle: (*Server).deleteMessageBatch},
	{method: http.MethodPost, path: "messages/batches/*/cancel", handle: (*Server).cancelMessageBatch},
	{method: http.MethodGet, path: "messages/batches/*/results", handle: (*Server).messageBatchResults},

	{method: http.MethodPost, path: "batches", handle: (*Server).createOpenAIBatch},
	{method: http.MethodGet, path: "batches", handle: (*Server).listOpenAIBatches},
	{method: http.MethodGet, path: "batches/*", handle: (*Server).getOpenAIBatch},
	{method: http.MethodPost, path: "batches/*/cancel", handle: (*Server).cancelOpenAIBatch},
	{method: http.MethodPost, path: "files", handle: (*Server).createFile},
	{method: http.MethodGet, path: "files/*", handle: (*Server).getFile},
	{method: http.MethodDelete, path: "files/*", handle: (*Server).deleteFile},
	{method: http.MethodGet, path: "files/*/content", handle: (*Server).fileContent},
}

// routeBatches returns a nil endpoint for any other route.
func (s *Server) routeBatches(r *http.Request) (api, endpoint) {
	address := r.URL.EscapedPath()
	if !strings.Contains(address, "/batches") && !strings.Contains(address, "/files") { // as for every live call
		return apiOther, nil
	}
	steps := strings.Split(address, "/")
	for _, route := range batchRoutes {
		pattern := strings.Split(route.path, "/")
		end := steps[max(len(steps)-len(pattern), 0):]
		matches, _ := path.Match(route.path, strings.Join(end, "/")) // the patterns are well formed
		if !matches || r.Method != route.method {
			continue
		}

		call := batchCall{query: r.URL.Query(), origin: cmp.Or(r.URL.Scheme, "http") + "://" + cmp.Or(r.Host, r.URL.Host)}
		if i := slices.Index(pattern, "*"); i >= 0 {
			call.id, _ = url.PathUnescape(end[i]) // EscapedPath is always valid
		}
		protocol := apiOther
		if pattern[0] == "messages" {
			protocol = apiMessages
		}
		return protocol, func(req Request) (reply, *apiError) {
			call.Request = req
			if protocol == apiMessages {
				var m messagesRequest
				m.readVersion(req.Header)
				if m.err != nil {
					return reply{}, m.err
				}
			}
			return route.handle(s, call)
		}
	}
	return apiOther, nil
}

// batchList is a page of either API's list. Only OpenAI's names its object.
type batchList[T any] struct {
	Object  string  `json:"object,omitzero"`
	Data    []T     `json:"data"`
	FirstID *string `json:"first_id"`
	LastID  *string `json:"last_id"`
	HasMore bool    `json:"has_more"`
}

// paging is what a request for a list asks for. After and before are ids, or empty.
type paging struct {
	limit, after, before string
	// most is the API's highest limit.
	most int
}

func pageOf[T any](states []batchState, p paging, show func(batchState) T) (batchList[T], *apiError) {
	limit, err := strconv.Atoi(cmp.Or(p.limit, "20"))
	if err != nil || limit < 1 || limit > p.most {
		return batchList[T]{}, newError(http.StatusBadRequest, "limit: it must be from 1 to %d", p.most)
	}
	cursor := cmp.Or(p.after, p.before)
	at := slices.IndexFunc(states, func(state batchState) bool { return state.ID == cursor })
	if cursor != "" && at < 0 {
		return batchList[T]{}, newError(http.StatusBadRequest, "No batch found with id '%s'.", cursor)
	}

	start := at + 1
	end := min(start+limit, len(states))
	list := batchList[T]{HasMore: end < len(states)}
	if p.after == "" && p.before != "" {
		start = max(at-limit, 0)
		end = at
		list.HasMore = start > 0
	}
	for _, state := range states[start:end] {
		list.Data = append(list.Data, show(state))
		list.FirstID = cmp.Or(list.FirstID, &state.ID)
		list.LastID = &state.ID
	}
	return list, nil
}
