// Package agx sends one request format to OpenAI, Claude or any compatible
// server, and returns one response format.
//
//	client, err := config.Client() // keys from the environment, and agx.yaml if there is one
//	if err != nil {
//		return err
//	}
//	res, err := client.Do(ctx, &agx.Request{
//		Model:    "claude-sonnet-5-5",
//		Fallback: []string{"gpt-6-luna"},
//		Messages: []agx.Message{agx.User("Name a colour.")},
//	})
//	if err != nil {
//		return err
//	}
//	fmt.Println(res.Text())
//
// [Client.Stream] yields the reply as it arrives, and [Extract] decodes it into a Go type. To go on with a
// conversation, append [Response.Messages] to the request's and send it again, to the same model or to any other.
//
// Nothing is changed in silence. Whatever a [Client] had to repair, drop or adjust to suit a model is listed in
// [Response.Warnings], and [Request.Strict] refuses instead. Whatever went wrong is an [*Error].
//
// A [Provider] adds an API, and [Middleware] wraps every request or call. Package agxtest stands in for the
// providers in tests, package store keeps conversations, and package agent runs tools and teams.
//
// # Reading the source
//
// A request passes through these files, in this order:
//
//	client_do.go          Do, Stream and Preview, where it begins and ends
//	client_normalize.go   it is copied and checked, and its files become parts
//	client_middleware.go  request middleware wraps all the rest
//	client_dispatch.go    its model is asked, and then each fallback
//	fit.go                a copy is fitted to that model: fit_*.go for settings and schemas, handover*.go for history
//	client_retry.go       a call waits for its throttle, passes the call middleware, and is repeated if need be
//	client_call.go        the provider is called, and its reply is completed, priced and checked
//	client_relay.go       meanwhile, events go back to the stream's reader; under a throttle, by client_readahead.go
//
// The call itself leaves this package. For Claude, it goes on through:
//
//	provider/claude              which only joins the next three
//	internal/adapter             encode, send, decode
//	internal/protocol/messages   the wire format, in encode.go and decode.go
//	internal/transport           HTTP, from send.go
//
// The other files named client_*.go serve those steps, and json_*.go read and write the format.
// Each of the rest declares the type that it is named for.
package agx
