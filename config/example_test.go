package config_test

import (
	"context"
	"fmt"
	"log"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/config"
)

func ExampleLoad() {
	cfg, err := config.Load("../examples/agx.yaml")
	if err != nil {
		log.Fatal(err)
	}
	// Leave this out to reach the real server.
	cfg.Simulate(agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client())
	client, err := cfg.Client()
	if err != nil {
		log.Fatal(err)
	}

	req := &agx.Request{Model: "local", Messages: []agx.Message{agx.User("Hello")}}
	res, err := client.Do(context.Background(), req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text())
	// Output: This is a simulated reply. You said: "Hello"
}

// A preset needs no entry in agx.yaml.
func ExampleConfig_UseProvider() {
	var cfg config.Config
	provider, err := cfg.UseProvider("Ollama", "")
	if err != nil {
		log.Fatal(err)
	}
	client, err := cfg.Client()
	if err != nil {
		log.Fatal(err)
	}

	target, err := client.Resolve(provider + ":llama3:8b")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(target.Provider, target.Model)
	// Output: ollama llama3:8b
}
