package agxtest_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/provider/claude"
)

func ExampleScript() {
	script := agxtest.Script(agxtest.Reply{Calls: []agxtest.Call{{Name: "weather", Arguments: `{"city":"Oslo"}`}}})

	req := &agx.Request{Messages: []agx.Message{agx.User("Is it raining?")}}
	res, err := script.Client().Do(context.Background(), req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("sent:", script.Requests()[0].Messages[0].Text())
	fmt.Println("called:", res.ToolCalls()[0].Name, res.ToolCalls()[0].Arguments)
	// Output:
	// sent: Is it raining?
	// called: weather {"city":"Oslo"}
}

func ExampleSimulator_Inject() {
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{Record: true})
	provider := claude.New(claude.Config{
		APIKey:  "any",
		BaseURL: "http://127.0.0.1",
		HTTP:    agx.HTTPOptions{Client: simulator.Client()},
	})
	client, err := agx.NewClient(agx.Options{
		Providers: map[string]agx.Provider{"claude": provider},
		Backoff:   time.Millisecond,
	})
	if err != nil {
		log.Fatal(err)
	}

	// The first call is throttled, and the second loses its connection.
	simulator.Inject(agxtest.Fault{Status: http.StatusTooManyRequests}, agxtest.Fault{Break: agxtest.BreakReset})

	req := &agx.Request{Model: "claude-sonnet-5-5", Messages: []agx.Message{agx.User("Hello")}}
	res, err := client.Do(context.Background(), req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Object.Status, "after", len(simulator.Requests()), "attempts")
	// Output: completed after 3 attempts
}
