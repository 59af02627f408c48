package main

import (
	"github.com/spf13/cobra"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/store"
)

const replyCacheFlag = "reply-cache"

func addReplyCacheFlag(cmd *cobra.Command) {
	cmd.Flags().Bool(replyCacheFlag, false, "answer a repeated request from the store; =false overrides agx.yaml")
}

// readReplyCacheFlag is called once a command's flags are parsed.
func (a *app) readReplyCacheFlag(cmd *cobra.Command) {
	flags := cmd.Flags()
	if !flags.Changed(replyCacheFlag) {
		return
	}
	isOn, _ := flags.GetBool(replyCacheFlag) // it is one
	a.replyCache = &isOn

	for _, name := range []string{"no-store", "detach"} {
		if isSet, _ := flags.GetBool(name); isSet && isOn { // a command that lacks the flag gives false
			a.note("warning: --%s has no effect with --%s", replyCacheFlag, name)
		}
	}
}

// withReplyCache adds the cache if the flag or else the configuration asks for it. It needs a.config.
func (a *app) withReplyCache(client *agx.Client, st *store.Store) (*agx.Client, error) {
	isOn := a.config.ReplyCache
	if a.replyCache != nil {
		isOn = *a.replyCache
	}
	if !isOn {
		return client, nil
	}
	ttl, maxBytes, err := a.config.ReplyCacheLimits()
	if err != nil {
		return nil, err
	}
	return client.With(st.ReplyCache(store.ReplyCacheOptions{TTL: ttl, MaxBytes: maxBytes})), nil
}
