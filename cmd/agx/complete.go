package main

import (
	"github.com/spf13/cobra"

	"github.com/agx-framework/agx/catalog"
	"github.com/agx-framework/agx/internal/display"
	"github.com/agx-framework/agx/store"
)

const (
	// mostOffered bounds the ids that a shell is offered.
	mostOffered = 50
	// inOrder has it offer them as they are given, and no files.
	inOrder = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
)

// completeFlag gives a flag its completions in a shell.
func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails only for a flag that is missing, or has some already
}

func completeModels(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, model := range catalog.Default().Models() {
		if !isRetired(model) {
			names = append(names, model.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeConversations offers the latest ids, each with its title. After an error it offers none, and says nothing,
// since a message would land in the middle of the line that is being typed.
func (a *app) completeConversations(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	st, err := a.openStore(cmd.Context())
	if err != nil {
		return nil, inOrder
	}
	page, err := st.List(cmd.Context(), store.Filter{Limit: mostOffered})
	if err != nil {
		return nil, inOrder
	}

	var ids []string
	for _, conversation := range page.Conversations {
		ids = append(ids, display.Printable(conversation.ID+"\t"+conversation.Title))
	}
	return ids, inOrder
}

func completeTemplates(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	files, _ := templateFiles() // after an error it offers none
	var names []string
	for _, file := range files {
		names = append(names, display.Printable(file.name))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
