package replay_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/provider/claude"
	"github.com/agx-framework/agx/replay"
)

func Example() {
	dir, err := os.MkdirTemp("", "recordings")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	ask := func(through *http.Client, key, prompt string) (*agx.Response, error) {
		provider := claude.New(claude.Config{BaseURL: "http://127.0.0.1", APIKey: key, HTTP: agx.HTTPOptions{Client: through}})
		client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"claude": provider}})
		if err != nil {
			return nil, err
		}
		return client.Do(context.Background(), &agx.Request{Model: "claude-sonnet-5-5", Messages: []agx.Message{agx.User(prompt)}})
	}

	// The simulator stands in for the provider here. With nil in its place, requests go to the network.
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{
		Answer: func(agxtest.Prompt) *agxtest.Answer { return &agxtest.Answer{Text: "The Tagus."} },
	})
	recorder, err := replay.NewRecorder(dir, simulator.Client())
	if err == nil {
		_, err = ask(recorder.Client(), "your-key-1", "Name a river.")
	}
	if err == nil {
		err = recorder.Err()
	}
	if err != nil {
		fmt.Println(err)
		return
	}

	player, err := replay.Open(dir)
	if err != nil {
		fmt.Println(err)
		return
	}
	if res, err := ask(player, "", "Name a river."); err == nil {
		fmt.Println(res.Text())
	}
	_, err = ask(player, "", "Name a lake.")
	fmt.Println(errors.Is(err, replay.ErrMiss))
	// Output:
	// The Tagus.
	// true
}
