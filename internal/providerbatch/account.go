package providerbatch

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/adapter"
	"github.com/agx-framework/agx/internal/batchsteps"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/transport"
)

// clientSteps is what this package needs of a Client beyond its API.
type clientSteps interface {
	Provider(c *agx.Client, name string) agx.Provider
	Fit(
		ctx context.Context, c *agx.Client, req *agx.Request, hasBatches func(agx.Provider) bool,
	) (agx.Call, []agx.Warning, error)
	PromptTokens(fitted *agx.Request) int
	Finish(
		ctx context.Context, c *agx.Client, req *agx.Request, from agx.Target,
		decode func(fitted *agx.Request) (*agx.Response, *agx.Error),
	) (*agx.Response, error)
}

var inClient = batchsteps.As[clientSteps]()

// account is the provider to which a Group leads.
type account struct {
	group   Group
	vendor  vendor
	adapter *adapter.Adapter
	// isVendors says that it is on the vendor's own host, and so surely has the batch API.
	isVendors bool
}

// apiOf returns a provider's batch protocol, or "".
func apiOf(provider agx.Provider) API {
	a := adapter.Of(provider)
	if a == nil {
		return ""
	}
	return API(a.Batches)
}

func accountOf(client *agx.Client, g Group) (*account, error) {
	provider := inClient.Provider(client, g.Provider)
	v := vendors[g.API]
	if provider == nil || v == nil || apiOf(provider) != g.API {
		return nil, errMoved(g)
	}
	dialect := provider.Model(g.Model).Dialect
	if dialect.Address != g.Address {
		return nil, errMoved(g)
	}
	return &account{group: g, vendor: v, adapter: adapter.Of(provider), isVendors: dialect.OwnModelsOnly}, nil
}

func errMoved(g Group) error {
	return &agx.Error{
		Kind:     agx.KindInvalidInput,
		Provider: g.Provider,
		Model:    g.Model,
		Message:  "the batch is for " + g.Provider + " at " + g.Address + ", which is no longer configured",
		Err:      ErrMoved,
	}
}

// annotate says in an error who was being asked. It turns a nil *agx.Error into a nil error.
func (a *account) annotate(err *agx.Error) error {
	if err == nil {
		return nil
	}
	err.Provider = a.group.Provider
	err.Model = a.group.Model
	return err
}

// exchange makes one call with the group's headers.
func (a *account) exchange(
	ctx context.Context, req transport.Request, readBody func(*transport.Response) error,
) *agx.Error {
	headers, err := url.ParseQuery(a.group.Headers)
	if err != nil {
		return invalid("the headers of the batch's group are damaged: %v", err)
	}
	req.Model = a.group.Model
	req.Headers = map[string]string{}
	for name := range headers {
		req.Headers[name] = headers.Get(name)
	}
	return a.adapter.Exchange(ctx, &req, readBody)
}

// document is a JSON object from a provider.
type document struct {
	jsonx.Value
	// mask hides the secrets of the call that fetched it.
	mask func(string) string
}

// fetch makes a call whose reply is a JSON object, which must have a value for a key.
func (a *account) fetch(ctx context.Context, req transport.Request, key string) (document, *agx.Error) {
	var doc document
	err := a.exchange(ctx, req, func(res *transport.Response) error {
		body, err := res.ReadAll() // with no call of Open, it has memory of its own
		doc = document{Value: body, mask: res.Mask}
		switch {
		case err != nil:
			return err
		case !doc.Valid() && cmp.Or(doc.Kind(), '{') == '{':
			return errCut("the reply ended before it was whole")
		case !doc.Get(key).Present() || doc.Get(key).Is(""):
			return a.adapter.Errors().Unexpected(jsonx.Value(res.Mask(string(body))))
		}
		return nil
	})
	return doc, err
}

// fetchBatch calls a batch's own route, or one beneath it.
func (a *account) fetchBatch(ctx context.Context, method, id, beneath string) (document, *agx.Error) {
	if strings.Trim(id, ".") == "" { // it would lead to another route
		return document{}, invalid("%q is not the id of a batch", id)
	}
	return a.fetch(ctx, transport.Request{Method: method, Path: a.pathOf(id) + beneath}, "id")
}

func (a *account) pathOf(id string) string { return a.vendor.batchesPath() + "/" + url.PathEscape(id) }

// explainMissingRoute is for a call to a route that any server with the batch API has.
func (a *account) explainMissingRoute(err *agx.Error) *agx.Error {
	isMissing := err.Status == http.StatusNotFound || err.Status == http.StatusMethodNotAllowed ||
		err.Status == http.StatusNotImplemented
	if isMissing && !a.isVendors {
		err.Kind = agx.KindUnsupported
		err.Retryable = false
		err.Message = "this server seems to have no batch API: " + err.Message
	}
	return err
}

func get(path string) transport.Request { return transport.Request{Method: http.MethodGet, Path: path} }

func invalid(format string, args ...any) *agx.Error {
	return agx.AsError(errs.Invalid("", format, args...))
}

func errCut(message string) *agx.Error {
	return &agx.Error{Kind: agx.KindCutStream, Retryable: true, Message: message}
}
