package gateway

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/ids"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/protocol/responses"
	"github.com/agx-framework/agx/internal/recall"
	"github.com/agx-framework/agx/internal/replycache"
	"github.com/agx-framework/agx/internal/textx"
)

// serveTurn answers the next turn of a conversation, from a model or from a team.
func (g *Gateway) serveTurn(p *clientAPI) func(*httpapi.Exchange) error {
	return func(x *httpapi.Exchange) error {
		in, err := g.readTurn(x, p)
		if err != nil {
			return err
		}
		if team, isTeam := teamOf(in.Read.Model); isTeam {
			return serveTeam(x, in, team, p.newWriter)
		}
		if !x.Key.Has(access.ScopeCall) {
			return httpapi.Forbidden("this API key lacks the scope call, and can talk only to a model named team:NAME")
		}

		ctx := x.Ctx
		if !g.opts.NoStore {
			turn, err := restore(x, in)
			if err != nil {
				return err
			}
			ctx = turn.Mark(ctx, referableID(in))
		}
		return g.answer(ctx, x, in, p.newWriter)
	}
}

func (g *Gateway) readTurn(x *httpapi.Exchange, p *clientAPI) (*inbound.Request, error) {
	body, err := readBody(x)
	if err != nil {
		return nil, err
	}
	in, err := p.read(body, g.front.Client.Limits(), memory{x})
	if err != nil {
		return nil, err
	}
	if err := g.prepare(x, in); err != nil {
		return nil, err
	}
	in.Headers = p.passedHeaders(x.R.Header)
	in.Read.Affinity = affinityOf(in, x.R.Header)
	return in, nil
}

// prepare sets what every request has of the gateway's. It refuses an empty model, which would stand for the default.
func (g *Gateway) prepare(x *httpapi.Exchange, in *inbound.Request) error {
	if textx.Blank(in.Read.Model) {
		return errs.Invalid("model", "this is required")
	}
	if x.ReplyID == "" { // a repeat keeps the first reply's id, under which that is stored
		x.ReplyID = strings.ReplaceAll(ids.UUID(), "-", "")
	}
	in.ID = x.ReplyID
	in.Allows = g.allows
	in.Read.NoReplyCache = g.opts.NoStore || forbidsCaching(x.R.Header)
	return nil
}

func (g *Gateway) allows(provider, option string) bool {
	return g.front.AllowsOption(provider, option) || g.front.AllowsOption(provider, "*")
}

// restore puts back into a history what the client's protocol could not carry of the replies in it.
func restore(x *httpapi.Exchange, in *inbound.Request) (*recall.Turn, error) {
	turn := recall.New(x.Front.DB, x.Key.Owner, in.API, in.Read.Messages)
	history, err := turn.Restore(x.Ctx, x.HoldStored)
	if err != nil {
		return nil, x.FromStore(err)
	}
	in.Read.Messages = history
	return turn, nil
}

// referableID returns the id by which the client may later refer to the reply, or "".
func referableID(in *inbound.Request) string {
	if in.API == inbound.Responses && responses.IsStored(in) {
		return in.ID
	}
	return ""
}

// clientFor returns a client that holds a request to the limits of the caller's key.
func (g *Gateway) clientFor(x *httpapi.Exchange, in *inbound.Request, own ...agx.Middleware) *agx.Client {
	if g.opts.NoStore {
		return x.UnrecordedClient(own...)
	}
	return x.ClientFor(&in.Read, own...)
}

// answer sends a request to its model, and writes the reply, whole or as a stream, with any warnings of the gateway's.
func (g *Gateway) answer(
	ctx context.Context, x *httpapi.Exchange, in *inbound.Request, newWriter newWriter, warnings ...agx.Warning,
) error {
	ctx, cached := replycache.Follow(ctx)
	out := newReply(x, in, newWriter, cached, warnings)
	defer out.close()
	client := g.clientFor(x, in, agx.Middleware{Request: out.acceptImperfect})

	if !in.Read.Stream {
		res, err := client.Do(in.Mark(ctx), &in.Read)
		return out.finish(res, err)
	}

	// Hanging up is the way to stop a stream, with an idempotency key too. The recorder still stores what had arrived.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(x.CallerCtx(), cancel)
	defer stopWatching()

	for ev, err := range client.Stream(in.Mark(ctx), &in.Read) {
		if err != nil || ev.Name == agx.StreamCompleted {
			return out.finish(ev.Response, err)
		}
		reading := out.add(&ev)
		if !reading {
			break
		}
	}
	return nil
}

// estimatedHeader says whether a count of tokens is AGX's own rough figure.
const estimatedHeader = "Agx-Estimated"

func (g *Gateway) serveCount(p *clientAPI) func(*httpapi.Exchange) error {
	return func(x *httpapi.Exchange) error {
		in, err := g.readTurn(x, p)
		if err != nil {
			return err
		}
		if _, isTeam := teamOf(in.Read.Model); isTeam {
			return &agx.Error{Kind: agx.KindUnsupported, Path: "model", Message: "a team has no one prompt to count"}
		}
		if !g.opts.NoStore {
			if _, err := restore(x, in); err != nil {
				return err
			}
		}

		in.Read.Stream = false
		count, err := g.front.Client.CountTokens(in.Mark(x.Ctx), &in.Read)
		if err != nil {
			return inClientsTerms(err, in)
		}
		setWarnings(x.W.Header(), in, count.Warnings)
		x.W.Header().Set(estimatedHeader, strconv.FormatBool(count.Estimated))
		x.Reply(http.StatusOK, jsonType, p.countBody(count.InputTokens))
		return nil
	}
}
