package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/internal/pin"
)

// clientFlags are the flags of every command that sends a request.
type clientFlags struct {
	provider, model, baseURL  string
	retries                   int
	simulate, strict, noStore bool

	// hasDefaultModel says that a request comes with the command's default, and not with a model that anybody has named.
	hasDefaultModel bool

	// cmd can tell a flag that was given from its default, which must not override agx.yaml.
	cmd *cobra.Command
}

func (f *clientFlags) register(cmd *cobra.Command) {
	f.registerAlwaysStored(cmd)
	cmd.Flags().BoolVar(&f.noStore, "no-store", false, "do not store the conversation")
}

// registerAlwaysStored is register for a command that cannot do without the store.
func (f *clientFlags) registerAlwaysStored(cmd *cobra.Command) {
	f.registerRouting(cmd)
	cmd.Flags().StringVarP(&f.model, "model", "m", "", "model's `name`, or provider:name")
	completeFlag(cmd, "model", completeModels)
	addReplyCacheFlag(cmd)
}

// registerRouting adds the flags that say where requests go and how, whatever their models.
func (f *clientFlags) registerRouting(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&f.provider, "provider", "",
		"provider's `name`: openai, claude, google, vertex, bedrock, openai-chat, a preset such as ollama, "+
			"or one in agx.yaml")
	flags.StringVar(&f.baseURL, "base-url", "", "provider's base `URL`")
	flags.IntVar(&f.retries, "retries", 2, "how often to retry a transient failure")
	flags.BoolVar(&f.strict, "strict", false, "refuse a request that would have to be changed")
	addSimulateFlag(cmd, &f.simulate)
}

// clientFor returns the client that is to send a request, and changes the request as the flags say.
func (a *app) clientFor(ctx context.Context, req *agx.Request, f *clientFlags) (*agx.Client, error) {
	last, err := a.lastAnswerFor(ctx, req, f)
	if err != nil {
		return nil, err
	}
	client, err := a.unrecordedClientFor(req, f, last)
	if err != nil {
		return nil, err
	}
	return a.withHistory(ctx, client, req, !f.noStore)
}

// withHistory has a request's conversation sent with it: by a recorder if the turn is to be stored, and else inline.
func (a *app) withHistory(
	ctx context.Context, client *agx.Client, req *agx.Request, isStored bool,
) (*agx.Client, error) {
	if isStored {
		return a.withRecorder(ctx, client, req)
	}
	return client, a.inlineConversation(ctx, req)
}

// unrecordedClientFor is clientFor less the store's part. Of the request, it changes only the model. Last is what
// lastAnswerFor has returned.
func (a *app) unrecordedClientFor(req *agx.Request, f *clientFlags, last *pin.Pin) (*agx.Client, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, err
	}
	if err := f.applyTo(cfg); err != nil {
		return nil, err
	}
	model, err := f.modelFor(cfg, req.Model, last)
	if err != nil {
		return nil, err
	}
	req.Model, err = f.suitToCloud(cfg, req, last, model)
	if err != nil {
		return nil, err
	}

	client, err := cfg.Client()
	if err != nil {
		return nil, err
	}
	if f.keepsTo(last) {
		client = client.With(holdTo(*last))
	}
	return client, nil
}

// applyTo lays the flags that concern every provider over the configuration.
func (f *clientFlags) applyTo(cfg *config.Config) error {
	if f.retries < 0 {
		return usageError("--retries cannot be negative")
	}
	if f.cmd.Flags().Changed("retries") {
		cfg.Retries = &f.retries
	}
	if f.strict {
		cfg.Strict = true
	}
	return recordingsOf(f.cmd).connect(cfg, f.simulate, 0)
}

// simulate sends all requests to a new simulator, which waits so long between a stream's events.
func simulate(cfg *config.Config, delay time.Duration) {
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{Delay: delay})
	cfg.Simulate(simulator.Client())
}

// withRecorder returns a client that stores its requests. A broken store must not stand between the user and a reply,
// so that is an error only if the request continues a conversation.
func (a *app) withRecorder(ctx context.Context, client *agx.Client, req *agx.Request) (*agx.Client, error) {
	st, err := a.openStore(ctx)
	if err == nil {
		return a.withReplyCache(client.With(st.Recorder()), st)
	}
	if req.Conversation != "" {
		return nil, err
	}
	return client.With(warnNotStored(err)), nil
}

// warnNotStored stands in for the recorder of a store that could not be opened.
func warnNotStored(cause error) agx.Middleware {
	warning := agx.Warning{Code: agx.WarnNotStored, Message: "the reply was not stored: " + agx.AsError(cause).Message}
	warn := func(ctx context.Context, req *agx.Request, emit agx.Emit, next agx.Handler) (*agx.Response, error) {
		res, err := next(ctx, req, emit)
		if err != nil {
			return nil, err
		}
		res.Warnings = append(res.Warnings, warning)
		return res, nil
	}
	return agx.Middleware{Request: warn}
}

// inlineConversation replaces the conversation that a request names, if any, by its messages. The request can then be
// sent with no recorder, which leaves the conversation as it is.
func (a *app) inlineConversation(ctx context.Context, req *agx.Request) error {
	if req.Conversation == "" {
		return nil
	}
	st, err := a.openStore(ctx)
	if err != nil {
		return err
	}
	history, err := st.Messages(ctx, req.Conversation)
	if err != nil {
		return unknownIDAsUsage(err)
	}

	req.Conversation = ""
	req.Messages = append(history, req.Messages...)
	return nil
}
