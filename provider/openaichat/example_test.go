package openaichat_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/provider/openaichat"
)

func ExampleNew() {
	// To reach the server at BaseURL, leave out HTTP.
	simulator := agxtest.NewSimulator(agxtest.SimulatorOptions{})
	provider := openaichat.New(openaichat.Config{
		BaseURL: "http://127.0.0.1:8000/v1", Quirks: openaichat.Quirks{NoLateSystem: true},
		HTTP: agx.HTTPOptions{Client: simulator.Client()},
	})
	client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"local": provider}})
	if err != nil {
		log.Fatal(err)
	}
	res, err := client.Do(context.Background(), &agx.Request{Model: "llama3", Messages: []agx.Message{agx.User("Hello")}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text())
	// Output: This is a simulated reply. You said: "Hello"
}
