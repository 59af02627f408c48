package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/config"
)

// modelFlags are the flags of every command that sends a request.
type modelFlags struct {
	provider, model, baseURL  string
	retries                   int
	simulate, strict, noStore bool
	cmd                       *cobra.Command
}

func (f *modelFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&f.provider, "provider", "", "provider's `name`: openai, claude, openai-chat, a preset such as ollama, or one in agx.yaml")
	flags.StringVarP(&f.model, "model", "m", "", "model's `name`, or provider:name")
	flags.StringVar(&f.baseURL, "base-url", "", "provider's base `URL`")
	flags.IntVar(&f.retries, "retries", 2, "how often to retry a passing failure")
	flags.BoolVar(&f.strict, "strict", false, "refuse a request that would have to be changed")
	flags.BoolVar(&f.noStore, "no-store", false, "do not store the conversation")
	addSimulateFlag(cmd, &f.simulate)
	_ = cmd.RegisterFlagCompletionFunc("model", completeModels) // the flag exists
}

func addSimulateFlag(cmd *cobra.Command, simulate *bool) {
	cmd.Flags().BoolVar(simulate, "simulate", false, "send the wire request to the built-in simulator, with no key")
}

func simulate(cfg *config.Config, delay time.Duration) {
	cfg.Simulate(agxtest.NewSimulator(agxtest.SimulatorOptions{Delay: delay}).Client())
}

// client applies the flags to the configuration and to the request's model.
func (f *modelFlags) client(cfg *config.Config, req *agx.Request) (*agx.Client, error) {
	if f.retries < 0 {
		return nil, usageError("--retries cannot be negative")
	}
	if f.cmd.Flags().Changed("retries") {
		cfg.Retries = &f.retries
	}
	if cfg.Strict = cfg.Strict || f.strict; f.simulate {
		simulate(cfg, 0)
	}
	req.Model = cmp.Or(f.model, req.Model)
	if _, configured := cfg.Providers[f.provider]; f.provider != "" && !configured {
		f.provider = strings.ToLower(f.provider)
		entry := cfg.Providers[f.provider] // a preset needs no entry in agx.yaml
		entry.BaseURL = cmp.Or(f.baseURL, entry.BaseURL)
		cfg.Providers[f.provider] = entry
	}
	client, err := cfg.Client()
	if entry := cfg.Providers[f.provider]; err != nil && entry.Type+entry.BaseURL == "" && strings.Contains(err.Error(), "providers."+f.provider+".type") {
		return nil, usageError("--provider: %q is not built in, a preset or in agx.yaml; for a server of your own, add --base-url", f.provider)
	}
	if err != nil || f.provider+f.baseURL == "" {
		return client, err
	}
	target, err := client.Resolve(req.Model)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(f.provider, target.Provider)
	if req.Model = name + ":" + target.Model; f.baseURL == "" {
		return client, nil
	}
	provider := cfg.Providers[name]
	provider.BaseURL = f.baseURL
	cfg.Providers[name] = provider
	return cfg.Client()
}
