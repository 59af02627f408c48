package server

import (
	"fmt"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/textx"
)

// checkHostedTools refuses those that the operator has not allowed, since they have fees and reach the web.
func checkHostedTools(front *httpapi.Front, req *agx.Request) error {
	for i, tool := range req.Tools {
		if tool.Hosted != nil && !allowsEverywhere(front, req, string(tool.Hosted.Type)) {
			return errs.Invalid(fmt.Sprintf("tools[%d]", i),
				"this server does not allow it; the operator can, with --allow-option %s", tool.Hosted.Type)
		}
	}
	for i, m := range req.Messages {
		if slices.ContainsFunc(m.Content, protocol.DeclaresTools) && !allowsEverywhere(front, req, "tools") {
			return errs.Invalid(fmt.Sprintf("messages[%d]", i),
				"a part's origin declares tools, which this server does not allow; the operator can, with --allow-option tools")
		}
	}
	return nil
}

// allowsEverywhere reports whether an option is allowed at each provider that a request may reach.
func allowsEverywhere(front *httpapi.Front, req *agx.Request, option string) bool {
	if slices.Contains(front.ProviderOptions, option) {
		return true
	}
	if textx.Blank(req.Model) && req.Conversation != "" { // the conversation will say where it goes
		return false
	}
	refuses := func(target agx.Target) bool { return !front.AllowsOption(target.Provider, option) }
	for _, model := range append([]string{req.Model}, req.Fallback...) {
		targets, err := front.Client.Targets(model)
		if err != nil || slices.ContainsFunc(targets, refuses) {
			return false
		}
	}
	return true
}
