package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/agx-framework/agx"
)

// sender sends a request and prints what comes of it. It returns no response if there is none to go on from.
type sender func(context.Context, *agx.Request) (*agx.Response, error)

// chat takes turns until the input ends. It changes the request, so that this always holds what the next turn follows.
//
// A turn that the provider fails is reported and forgotten, and can be typed again. An error in the request or the
// set-up would only come again, and ends the chat.
func (a *app) chat(ctx context.Context, send sender, req *agx.Request) error {
	a.note("Chatting with %s. End with Ctrl-D or /exit.", cmp.Or(req.Model, "the default model"))
	for {
		line, err := a.prompt(ctx, "> ")
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, context.Canceled), line == exitWord:
			return nil
		case err != nil:
			return err
		case line == "":
			continue
		}

		err = takeTurn(ctx, send, req, line)
		if err == nil {
			continue
		}
		if agx.AsError(err).BeforeSending() || ctx.Err() != nil {
			return err
		}
		a.report(err)
	}
}

// takeTurn sends a line and prints the reply. It changes the request only if that succeeds.
func takeTurn(ctx context.Context, send sender, req *agx.Request, line string) error {
	// The files become parts of the first message here, rather than in the client, so that they stay in the history.
	message := agx.User(line)
	for _, file := range req.Files {
		part, err := file.Part()
		if err != nil {
			return err
		}
		message.Content = append(message.Content, part)
	}

	turn := *req
	turn.Files = nil
	turn.Messages = append(slices.Clip(req.Messages), message)
	res, err := send(ctx, &turn)
	if err != nil || res == nil {
		return err
	}

	req.Files = nil
	if res.Conversation == "" { // nothing was stored, so the history is kept here
		req.Messages = slices.Concat(turn.Messages, res.Messages)
		return nil
	}
	req.Conversation = res.Conversation
	req.Messages = nil
	return nil
}
