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
	cfg.Simulate(agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client()) // leave this out to reach the real server
	client, err := cfg.Client()
	if err != nil {
		log.Fatal(err)
	}
	res, err := client.Do(context.Background(), &agx.Request{Model: "local", Messages: []agx.Message{agx.User("Hello")}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text())
	// Output: This is a simulated reply. You said: "Hello"
}
