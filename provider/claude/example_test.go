package claude_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/provider/claude"
)

func ExampleNew() {
	// To reach Anthropic, give a real key and leave out BaseURL and HTTP.
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{})
	provider := claude.New(claude.Config{
		APIKey: "any", BaseURL: "http://127.0.0.1",
		HTTP: agx.HTTPOptions{Client: simulator.Client()},
	})
	client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"claude": provider}})
	if err != nil {
		log.Fatal(err)
	}
	res, err := client.Do(context.Background(), &agx.Request{Model: "claude-sonnet-5-5", Messages: []agx.Message{agx.User("Hello")}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text())
	// Output: This is a simulated reply. You said: "Hello"
}
