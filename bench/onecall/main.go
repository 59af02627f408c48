// Command onecall is the smallest program that calls a model. The benchmark takes its size, and never runs it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/provider/openai"
)

func main() {
	provider := openai.New(openai.Config{APIKey: os.Getenv("OPENAI_API_KEY"), BaseURL: os.Getenv("OPENAI_BASE_URL")})
	client, err := agx.NewClient(agx.Options{Providers: map[string]agx.Provider{"openai": provider}})
	if err != nil {
		log.Fatal(err)
	}
	req := &agx.Request{Model: "gpt-6-luna", Messages: []agx.Message{agx.User("Hello")}}
	res, err := client.Do(context.Background(), req)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text())
}
