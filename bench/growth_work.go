package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/server"
)

// growths holds the work whose growth is judged.
var growths = []growth{
	{work: "Import", input: "conversations", prepare: importing(manyConversations)},
	{work: "Import", input: "turns of one conversation", itemGrows: true, prepare: importing(longConversation)},
	{work: "Import", input: "images in one conversation", itemGrows: true, prepare: importing(album)},
	{work: "Export", input: "conversations", prepare: exporting(manyConversations)},
	{work: "Export", input: "turns of one conversation", itemGrows: true, prepare: exporting(longConversation)},
	{work: "Export", input: "images in one conversation", prepare: exporting(album)},
	{work: "A media fetch", input: "images in one conversation", readsNoMore: true, prepare: fetchingMedia},
	{work: "A list of runs", input: "steps of each run", readsNoMore: true, prepare: listingLongRuns},
	{work: "A list of runs", input: "runs", prepare: listingManyRuns},
	{work: "A batch", input: "lines", prepare: runningBatch},
	{work: "Resuming a workflow", input: "steps", itemGrows: true, prepare: resumingWorkflow},
}

// preparation makes an input in a fixture of its own, at a scale, and returns the work on it.
type preparation func(ctx context.Context, f *fixture, scale int) (trial, error)

func importing(export func(scale int) []byte) preparation {
	return func(_ context.Context, f *fixture, scale int) (trial, error) {
		file, err := f.saveExport(export(scale))
		work := func(ctx context.Context) error { return f.importFile(ctx, file) }
		return trial{reset: f.emptyStore, work: work}, err
	}
}

func exporting(export func(scale int) []byte) preparation {
	return func(ctx context.Context, f *fixture, scale int) (trial, error) {
		file, err := f.fill(ctx, export(scale))
		work := func(ctx context.Context) error {
			var written byteCounter
			err := f.store.Export(ctx, &written)
			if err == nil && int(written) != file.bytes {
				return fmt.Errorf("the export has %d bytes, not %d", written, file.bytes)
			}
			return err
		}
		return trial{work: work}, err
	}
}

// byteCounter is a writer that only counts.
type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// fetchingMedia asks the server's handler for the last image of an album.
func fetchingMedia(ctx context.Context, f *fixture, scale int) (trial, error) {
	if _, err := f.fill(ctx, album(scale)); err != nil {
		return trial{}, err
	}
	client, err := responsesProtocol.newAGXClient(&replay{})
	if err != nil {
		return trial{}, err
	}
	signIn := func(*http.Request) (string, error) { return exportOwner, nil }
	handler, err := server.New(server.Options{Client: client, Store: f.store, Owner: signIn})
	if err != nil {
		return trial{}, err
	}

	last := imagesInAlbum*scale - 1
	want := albumImage(last)
	address := fmt.Sprintf("http://localhost/api/v1/conversations/%s/media/%d.0", albumID, last)
	return trial{work: func(ctx context.Context) error {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, httptest.NewRequestWithContext(ctx, http.MethodGet, address, nil))
		if !bytes.Equal(reply.Body.Bytes(), want) {
			return fmt.Errorf("the reply is not the image: status %d, %.200q", reply.Code, reply.Body)
		}
		return nil
	}}, nil
}

// The sizes of a list of runs at a scale of 1. They fill one page.
const (
	runsInList      = 20
	stepsInShortRun = 4
)

func listingLongRuns(ctx context.Context, f *fixture, scale int) (trial, error) {
	return listingRuns(ctx, f, runsInList, stepsInShortRun*scale)
}

func listingManyRuns(ctx context.Context, f *fixture, scale int) (trial, error) {
	return listingRuns(ctx, f, runsInList*scale, stepsInShortRun)
}

// listingRuns makes runs, and then reads the whole list of them, page by page.
func listingRuns(ctx context.Context, f *fixture, runs, steps int) (trial, error) {
	runner, err := readingRunner(f, steps)
	if err != nil {
		return trial{}, err
	}
	for range runs {
		if _, err := runner.Run(ctx, agent.Input{Prompt: "Read it all."}); err != nil {
			return trial{}, err
		}
	}

	return trial{work: func(ctx context.Context) error {
		filter := agent.Filter{Limit: runsInList}
		for range runs / runsInList {
			page, err := runner.List(ctx, filter)
			if err != nil {
				return err
			}
			if len(page) != runsInList || page[0].Steps != steps {
				return fmt.Errorf("a page is not %d runs of %d steps", runsInList, steps)
			}
			filter.Before = page[len(page)-1].ID
		}
		return nil
	}}, nil
}

// readingRunner has one agent, which reads a page at every step of a run but the last.
func readingRunner(f *fixture, steps int) (*agent.Runner, error) {
	transport := &replay{}
	for page := range steps - 1 {
		transport.bodies = append(transport.bodies, lookUpReply(page))
	}
	transport.bodies = append(transport.bodies, []byte(responsesReply("Done.")))
	client, err := responsesProtocol.newAGXClient(transport)
	if err != nil {
		return nil, err
	}

	tools := []*agent.Tool{agent.NewTool("look_up", "Reads a page", lookUp)}
	team := &agent.Team{Agents: []*agent.Agent{{Model: openAIModel, Tools: tools}}}
	return agent.NewRunner(agent.Options{Client: client, Store: f.store, Teams: []*agent.Team{team}})
}
