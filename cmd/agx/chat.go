package main

import (
	"context"
	"errors"
	"io"

	"github.com/agx-framework/agx"
)

// chat takes turns until the input ends. A failed turn is reported and can be typed again.
func (a *app) chat(ctx context.Context, client *agx.Client, req *agx.Request) error {
	a.note("Chatting with %s. End with Ctrl-D or /exit.", req.Model)
	for {
		line, err := a.prompt(ctx, "> ")
		if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) || line == "/exit" {
			return nil
		} else if err != nil {
			return err
		} else if line == "" {
			continue
		}
		turn := *req
		turn.Messages = append(req.Messages[:len(req.Messages):len(req.Messages)], agx.User(line))
		for _, f := range req.Files {
			part, err := f.Part()
			if err != nil {
				return err
			}
			last := &turn.Messages[len(turn.Messages)-1]
			last.Content, turn.Files = append(last.Content, part), nil
		}
		res, err := a.answer(ctx, client, &turn)
		switch {
		case err != nil && (agx.AsError(err).BeforeSending() || ctx.Err() != nil):
			return err
		case err != nil:
			a.report(err)
		case res.Conversation != "":
			req.Conversation, req.Messages, req.Files = res.Conversation, nil, nil
		default:
			req.Messages, req.Files = append(turn.Messages, res.Messages...), nil
		}
	}
}
