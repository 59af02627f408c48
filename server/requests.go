package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/storage"
)

// sendRequest answers a request of any type, whole or as a stream.
func (s *Server) sendRequest(h *httpRequest) error {
	req, err := h.readRequest()
	if err != nil {
		return err
	}
	if err := h.holdHistory(req); err != nil {
		return err
	}
	return h.respond(h.clientFor(req), req)
}

func (h *httpRequest) respond(client *agx.Client, req *agx.Request) error {
	if req.Stream {
		return h.streamResponse(client, req)
	}
	res, err := client.Do(h.ctx, req)
	if err != nil {
		return err
	}
	return replyJSON(h, http.StatusOK, res)
}

// holdHistory makes room for the messages that the recorder will load.
func (h *httpRequest) holdHistory(req *agx.Request) error {
	if req.Conversation == "" {
		return nil
	}
	return h.holdConversation(req.Conversation, (*storage.Tx).MessagesSize)
}

// streamResponse sends a request's events. If the request fails before anything was sent, the error is returned, and
// gets its own status. After that it can only be the last event.
//
// If the reader leaves, so does the loop, which cancels the call. The recorder still stores what had arrived.
func (h *httpRequest) streamResponse(client *agx.Client, req *agx.Request) error {
	ctx := h.ctx
	if h.claim != nil {
		ctx = h.claim.callerCtx // hanging up is the way to stop a stream, with an idempotency key too
	}
	out := h.openStream(nil)
	defer out.close()

	var heldBack []byte
	for ev, err := range client.Stream(ctx, req) {
		if err != nil {
			withdrawn := out.withdraw()
			if withdrawn {
				return err
			}
			ev.Error = h.forClient(err)
		}
		ev.Response = hideInResponse(ev.Response)
		data, _ := ev.MarshalJSON() // it cannot fail

		// A start with no message's id may be followed at once by an error, so it must not be what begins the stream.
		if ev.Name == agx.StreamStarted && ev.MsgID == "" {
			heldBack = data
			continue
		}
		if heldBack != nil {
			out.send(noID, heldBack) // if this fails, so does the next
			heldBack = nil
		}

		reading := out.send(noID, data)
		if !reading {
			break
		}
	}
	return nil
}

func (s *Server) previewRequest(h *httpRequest) error {
	req, err := h.readRequest()
	if err != nil {
		return err
	}
	if err := h.holdHistory(req); err != nil {
		return err
	}
	wire, err := h.clientFor(req).Preview(h.ctx, req)
	if err != nil {
		return err
	}
	return replyJSON(h, http.StatusOK, wire)
}

// readRequest returns the request in the body, with its uploads, and with the conversation that the path names.
func (h *httpRequest) readRequest() (*agx.Request, error) {
	text, uploads, err := h.readJSONAndUploads()
	if err != nil {
		return nil, err
	}
	req, err := agx.ParseRequest(bytes.NewReader(text), h.server.client.Limits())
	if err != nil {
		return nil, err
	}

	for _, u := range uploads {
		u.addTo(req)
	}
	req.Conversation = cmp.Or(h.id(), req.Conversation)

	if err := h.server.checkRequest(req); err != nil {
		return nil, err
	}
	return req, nil
}

// checkRequest refuses what only the operator may set.
func (s *Server) checkRequest(req *agx.Request) error {
	for key := range jsonx.Value(req.Extra).Members() {
		if namesAddressOrCommand(key) {
			return errs.Invalid(key, "a request to the server cannot set this")
		}
	}

	for provider, options := range req.ProviderOptions {
		for key := range jsonx.Value(options).Members() {
			if !s.allowsOption(provider, key) {
				path := "providerOptions." + provider + "." + key
				return errs.Invalid(path, "this server does not allow it; the operator can, with --allow-option")
			}
		}
	}
	return refusePaths(filesOf(req)...)
}

// namesAddressOrCommand picks out two of a request's unknown keys. They would have no effect, but a caller who sends
// one believes that the prompt goes somewhere else, so it is not sent at all.
func namesAddressOrCommand(key string) bool {
	plain := jsonx.FoldKey(key)
	return plain == "baseurl" || plain == "command"
}

func (s *Server) allowsOption(provider, key string) bool {
	allowed := s.opts.ProviderOptions
	return slices.Contains(allowed, key) || slices.Contains(allowed, provider+"."+key)
}

// filesOf lists a request's files, from all the fields that can hold one.
func filesOf(req *agx.Request) []agx.File {
	files := slices.Clip(req.Files)
	if req.File != nil {
		files = append(files, *req.File)
	}
	if req.Image != nil && req.Image.Mask != nil {
		files = append(files, *req.Image.Mask)
	}
	return files
}

// clientFor returns a client that holds a request to the limits of the caller's key, and stores it.
func (h *httpRequest) clientFor(req *agx.Request) *agx.Client {
	// An admin may continue any owner's conversation, which stays that owner's. But a new one is always the caller's.
	st := h.store()
	if req.Conversation == "" {
		st = st.As(h.key.Owner)
	}
	return h.server.client.With(agx.Middleware{Request: h.shield}, h.server.guard, st.Recorder())
}

// shield is the outermost middleware. It sees the outcome of a request even if the reader of its stream has left.
//
// It recovers a panic of a provider or of other middleware, so that the Client ends a stream as for any other error. It
// stores the outcome for an idempotency key. And it moves the causes of the server's own errors to the log.
func (h *httpRequest) shield(
	ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler,
) (res *agx.Response, err error) {
	defer recoverInto(&err)

	res, err = next(ctx, req, emit)
	if err != nil {
		e := agx.AsError(err)
		h.logUnstoredCall(e)
		if wouldPayInVain(e) {
			h.rememberFailure(e)
		}
		return nil, err
	}
	h.logUnstoredReply(res)
	h.rememberResponse(res)
	return hideInResponse(res), nil
}

// wouldPayInVain reports whether a failure was paid for, and is not one that may pass.
func wouldPayInVain(e *agx.Error) bool {
	mayPass := e.Retryable || e.Kind == agx.KindCancelled || e.Kind == agx.KindTimeout || e.Kind == agx.KindStore
	return e.Partial != nil && !mayPass
}

// logUnstoredCall logs the store's error, if the recorder has joined one to that of a failed call.
func (h *httpRequest) logUnstoredCall(e *agx.Error) {
	if e.Kind != agx.KindStore && errors.Is(e.Err, agx.KindStore) {
		h.logError("storing a failed call", e.Err)
	}
}

// logUnstoredReply logs the cause of the warning not_stored.
func (h *httpRequest) logUnstoredReply(res *agx.Response) {
	for _, warning := range res.Warnings {
		if warning.Code == agx.WarnNotStored {
			h.logError("storing a reply", errors.New(warning.Message))
		}
	}
}
