package main

import (
	"strings"

	"github.com/agx-framework/agx/batch"
	"github.com/agx-framework/agx/store"
)

// A batch outlives the command that started it, and its lines must not go elsewhere because a later one lacks a flag.
// --model and --provider are written into each line. That it was simulated, and which provider --base-url has moved,
// are kept among its values.

// movedMark names the value that has that provider. Stored batches have it, so the name cannot change.
const movedMark = "agx_moved"

// maxRoutes bounds how many of a batch's names for models are remembered.
const maxRoutes = 1000

// batchRouter applies --model, --provider and --base-url to the lines of a new batch.
type batchRouter struct {
	app   *app
	flags *clientFlags
	// routes holds the names to send, since working one out takes a client of its own.
	routes map[string]string
}

// newMarks returns those of a new batch or evaluation, apart from movedMark.
func (a *app) newMarks(f *clientFlags) map[string]string {
	marks := map[string]string{}
	if f.simulate {
		marks[simulatedMark] = "true"
	}
	a.recordings.mark(marks)
	return marks
}

// newBatchRouter changes the configuration at once, since the client is made before any line is read. It returns the
// values for the batch.
func (a *app) newBatchRouter(f *clientFlags) (*batchRouter, map[string]string, error) {
	values := a.newMarks(f)
	var provider string
	var err error
	switch {
	case f.provider != "":
		provider, err = f.useProvider(a.config, f.provider)
	case f.baseURL != "" && f.model == "":
		err = usageError("a batch's lines may name several providers, so --base-url needs --provider or --model")
	case f.baseURL != "":
		var name string
		name, err = f.chooseModel(a.config, "")
		provider, _, _ = strings.Cut(name, ":")
	}
	if f.baseURL != "" {
		values[movedMark] = provider
	}
	return &batchRouter{app: a, flags: f, routes: map[string]string{}}, values, err
}

// route changes a line's model, or gives it the reason why that cannot be done.
func (r *batchRouter) route(line *batch.Line) {
	requested := line.Request.Model
	model, isKnown := r.routes[requested]
	if !isKnown {
		model, line.Err = r.flags.chooseModel(r.app.config, requested)
	}
	if line.Err == nil && len(r.routes) < maxRoutes {
		r.routes[requested] = model
	}
	line.Request.Model = model
}

// routeToGoOn is restoreRouting for a command that sends requests, and so has --replay.
func (a *app) routeToGoOn(f *clientFlags, noun string, marks map[string]string) error {
	if err := a.recordings.checkMayGoOn(noun, marks, f.simulate); err != nil {
		return err
	}
	return a.restoreRouting(f, noun, marks)
}

// restoreRouting holds the flags to what a stored batch or evaluation was started with.
func (a *app) restoreRouting(f *clientFlags, noun string, marks map[string]string) error {
	wasSimulated := marks[simulatedMark] != ""
	if f.simulate && !wasSimulated {
		return usageError("the %s is a real one, and cannot go on with --simulate", noun)
	}
	f.simulate = wasSimulated

	moved := marks[movedMark]
	switch {
	case moved == "" && f.provider == "" && f.baseURL == "":
		return nil
	case moved == "":
		return usageError("the %s has its providers already, so it takes no --provider or --base-url", noun)
	case f.baseURL == "" || (f.provider != "" && !strings.EqualFold(f.provider, moved)):
		return usageError("the %s was started with a --base-url for %s; give that again", noun, moved)
	}
	_, err := f.useProvider(a.config, moved)
	return err
}

func (a *app) newBatchRunner(st *store.Store, f *clientFlags) (*batch.Runner, error) {
	if err := f.applyTo(a.config); err != nil {
		return nil, err
	}
	client, err := a.config.Client()
	if err != nil {
		return nil, err
	}
	client, err = a.withReplyCache(client, st)
	if err != nil {
		return nil, err
	}
	return batch.NewRunner(batch.Options{Client: client, Store: st})
}
