package main

import (
	"context"
	"fmt"

	"github.com/agx-framework/agx"
)

// printCount prints the number of tokens in a request's prompt.
func (a *app) printCount(ctx context.Context, client *agx.Client, req *agx.Request, asJSON bool) error {
	count, err := client.CountTokens(ctx, req)
	if err != nil {
		return err
	}
	a.noteWarnings(count.Warnings)
	if asJSON {
		return printJSON(a.stdout, count)
	}
	if count.Estimated {
		a.note("warning: %s cannot count tokens, so this is an estimate", count.Provider)
	}
	_, err = fmt.Fprintln(a.stdout, count.InputTokens)
	return err
}
