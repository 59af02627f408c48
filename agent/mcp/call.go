package mcp

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
)

const (
	// maxRounds bounds how often a server may ask for the same call again, to go on with it.
	maxRounds = 10
	// cancelWait is how long a call that was given up waits for the SDK to start telling the server so.
	cancelWait = 100 * time.Millisecond
)

// refusalCodes are those with which a server says that it did not run a tool. Any other may come of a tool that failed
// halfway, or of a proxy that lost its server.
var refusalCodes = []int64{
	jsonrpc.CodeParseError,
	jsonrpc.CodeInvalidRequest,
	jsonrpc.CodeMethodNotFound,
	jsonrpc.CodeInvalidParams,
	mcp.CodeHeaderMismatch,
	mcp.CodeMissingRequiredClientCapabilities,
	mcp.CodeUnsupportedProtocolVersion,
	mcp.CodeURLElicitationRequired,
}

// blamesOutput matches the words with which servers in TypeScript reject their own tool's result, once it has run.
// They use the code for invalid parameters.
var blamesOutput = regexp.MustCompile(`(?i)output validation error|structured content`)

// callError is why an attempt at a call has no reply.
type callError struct {
	err        error
	mayHaveRun bool
	// sessionLost says that the call did not run because its session was over, so a new one may take it.
	sessionLost bool
}

// callTool runs a tool, by the server's own name for it.
//
// What matters about an error is whether the tool may have run. If it cannot have, the error is an ordinary one, which
// goes back to the model. Otherwise it wraps agent.ErrUnknownOutcome, so that nothing repeats the call unasked.
func (o *opening) callTool(ctx context.Context, name string, call agent.Call) (agent.Result, error) {
	reply, failed := o.callToEnd(ctx, &mcp.CallToolParams{
		Name:      name,
		Arguments: call.Arguments,
		Meta:      mcp.Meta{"agx/idempotencyKey": call.IdempotencyKey},
	})
	if failed == nil {
		if reply.Meta[mendedKey] != nil {
			o.slot.Warn(agx.WarnReplyRepaired, "a result of the tool %s/%s is not as the protocol has it, "+
				"so the model gets what could be read of it", o.name, name)
		}
		return o.secrets.redactResult(resultOf(reply)), nil
	}

	reason := o.secrets.explain(failed.err)
	if failed.mayHaveRun {
		return agent.Result{}, fmt.Errorf("%w: the MCP server: %s", agent.ErrUnknownOutcome, reason)
	}
	err := fmt.Errorf("the MCP server did not take the call: %s", reason)
	if ctx.Err() != nil { // a runner takes any error that comes after the timeout for an unknown outcome
		return agent.Result{Output: err.Error(), IsError: true}, nil
	}
	return agent.Result{}, err
}

// callToEnd sends a call as often as it takes: again on a new session, and again if the server asks for that.
func (o *opening) callToEnd(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, *callError) {
	for range maxRounds {
		reply, failed := o.attempt(ctx, params)
		if failed != nil && failed.sessionLost {
			reply, failed = o.attempt(ctx, params)
		}
		switch {
		case failed != nil:
			failed.mayHaveRun = failed.mayHaveRun || params.RequestState != "" // an earlier round has begun the work
			return nil, failed
		case len(reply.InputRequests) > 0:
			return nil, &callError{err: errors.New("it asks its client for more input, which an agent cannot give")}
		case !reply.NeedsInput():
			return reply, nil
		}
		params.RequestState = reply.RequestState
	}
	err := fmt.Errorf("it had not finished after %d rounds", maxRounds)
	return nil, &callError{err: err, mayHaveRun: params.RequestState != ""}
}

func (o *opening) attempt(ctx context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, *callError) {
	if o.released.Load() {
		return nil, &callError{err: errReleased}
	}
	s, err := o.connection.use(ctx)
	if err != nil {
		return nil, &callError{err: fmt.Errorf("it cannot be reached: %w", err)}
	}
	defer s.users.Done()
	defer o.warnOfStrayOutput(s)

	delivery := newDelivery()
	reply, err := s.CallTool(delivery.into(ctx), params)
	s.lastAnswer.Store(new(time.Now()))
	switch {
	case err == nil:
		return reply, nil
	case delivery.overflowed.Load():
		return nil, &callError{err: errLongEvent, mayHaveRun: true}
	case isRefusal(err):
		return nil, &callError{err: withElicitations(err)}
	case delivery.mayHaveRun.Load():
		if ctx.Err() != nil {
			s.giveUp(delivery)
		}
		return nil, &callError{err: s.withOutput(err), mayHaveRun: true}
	case ctx.Err() == nil && endsSession(err):
		o.connection.drop(s)
		return nil, &callError{err: s.withOutput(err), sessionLost: true}
	}
	return nil, &callError{err: err}
}

// giveUp is for a call whose context ended. The SDK cancels it in the background, but not once the session is closing,
// which it may be as soon as the call returns.
func (s *session) giveUp(delivery *delivery) {
	s.leftACall.Store(true)
	s.inDoubt.Store(true)
	select {
	case <-delivery.cancelling:
	case <-time.After(cancelWait):
	}
}

// isRefusal reports whether an error is the server's own word that it did not run the tool.
func isRefusal(err error) bool {
	rpcError, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || errors.Is(err, mcp.ErrConnectionClosed) {
		return false
	}
	return slices.Contains(refusalCodes, rpcError.Code) && !blamesOutput.MatchString(rpcError.Message)
}

// endsSession reports whether a request failed because its session is over. An error in HTTP or in the protocol is most
// often about the one request. With any other, the link itself is broken.
func endsSession(err error) bool {
	if failure, ok := errors.AsType[*httpFailure](err); ok {
		return failure.expired
	}
	_, isAnswer := errors.AsType[*jsonrpc.Error](err)
	return !isAnswer || errors.Is(err, mcp.ErrConnectionClosed)
}

// withElicitations adds the pages that a server wants a person to visit first, so that the model can pass them on.
func withElicitations(err error) error {
	elicitations, _, _ := mcp.ParseURLElicitationRequiredError(err) // with none, the server's message has to do
	for _, e := range elicitations {
		err = fmt.Errorf("%w; a person must first visit %s (%s)", err, e.URL, e.Message)
	}
	return err
}
