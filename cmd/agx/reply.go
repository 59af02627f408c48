package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/agx-framework/agx"
)

// sendAndPrintJSON prints a request's response, or if it streams, its events as they arrive.
func (a *app) sendAndPrintJSON(ctx context.Context, client *agx.Client, req *agx.Request) error {
	if req.Stream {
		return a.sendAndPrintEvents(ctx, client, req)
	}

	stopProgress := a.showProgress(waitingForModel)
	res, err := client.Do(ctx, req)
	stopProgress()
	if err != nil {
		return err
	}

	a.noteResponse(res)
	if res.Type == agx.TypeEmbedding {
		return printJSONLine(a.stdout, res) // indented, each number would have a line
	}
	return printJSON(a.stdout, res)
}

// sendAndPrintEvents prints one event a line. A failure is the last of them, unless the request was never sent.
func (a *app) sendAndPrintEvents(ctx context.Context, client *agx.Client, req *agx.Request) error {
	for ev, err := range client.Stream(ctx, req) {
		if err != nil && ev.Error.BeforeSending() {
			return err
		}
		if writeErr := printJSONLine(a.stdout, ev); writeErr != nil {
			return writeErr
		}
		if err != nil {
			return err
		}
		if ev.Name == agx.StreamCompleted {
			a.noteResponse(ev.Response)
		}
	}
	return nil
}

// sendAndPrintText prints a reply's text, as it arrives if the request streams, and ends its last line.
func (a *app) sendAndPrintText(ctx context.Context, client *agx.Client, req *agx.Request) (*agx.Response, error) {
	out := &textPrinter{app: a}
	stopProgress := a.showProgress(waitingForModel)

	sent := *req
	if req.Stream {
		sent.StreamCallback = func(ev agx.Event) {
			if ev.Name == agx.TextDelta {
				stopProgress()
				out.print(ev.Part.Text)
			}
		}
	}
	res, err := client.Do(ctx, &sent)
	stopProgress()
	if err != nil {
		out.endLine()
		return nil, err
	}

	if out.last == "" {
		out.print(res.Text())
	}
	out.endLine()
	a.noteResponse(res)
	return res, out.err
}

// textPrinter prints a text in pieces. It goes on after a failed write, so that the reply is still finished and stored.
type textPrinter struct {
	app *app
	// last is the latest piece, and err the first error.
	last string
	err  error
}

func (p *textPrinter) print(piece string) {
	p.last = piece
	p.err = cmp.Or(p.err, p.app.printf("%s", piece))
}

func (p *textPrinter) endLine() {
	if p.last != "" && !strings.HasSuffix(p.last, "\n") {
		p.print("\n")
	}
}

// noteResponse puts a response's warnings on standard error, and a transcription's usage, which its JSON has no place
// for.
func (a *app) noteResponse(res *agx.Response) {
	a.noteWarnings(res.Warnings)
	if res.Type == agx.TypeTranscription && !res.Warned(agx.WarnUsageMissing) {
		a.note("usage: %d tokens in, %d out, %g seconds of audio, cost %s",
			res.Usage.PromptTokens(), res.Usage.OutputTokens, res.Billing.AudioSeconds, formatCost(res.Cost))
	}
}
