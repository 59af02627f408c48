package agx_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agxtest"
)

func ExampleClient_Do() {
	client := agxtest.Script(agxtest.Reply{Text: "The Tagus."}).Client() // config.Client() gives a real one
	res, err := client.Do(context.Background(), &agx.Request{Model: "gpt-6-luna", Messages: []agx.Message{agx.User("Name a river.")}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(res.Text(), res.Object.StopReason)
	// Output: The Tagus. stop
}

func ExampleClient_Stream() {
	client := agxtest.Script(agxtest.Reply{Text: "One word each"}).Client()
	for ev, err := range client.Stream(context.Background(), &agx.Request{Messages: []agx.Message{agx.User("Hello")}}) {
		if err != nil {
			log.Fatal(err)
		}
		if ev.Name == agx.TextDelta {
			fmt.Printf("[%s]", ev.Part.Text)
		}
	}
	// Output: [One ][word ][each]
}

func ExampleExtract() {
	type Receipt struct {
		Shop  string  `json:"shop"`
		Total float64 `json:"total"`
	}
	client := agxtest.Script(agxtest.Reply{Text: `{"shop":"Mario's","total":48.3}`}).Client()
	receipt, _, err := agx.Extract[Receipt](context.Background(), client, &agx.Request{Messages: []agx.Message{agx.User("Pizza at Mario's, $48.30")}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", receipt)
	// Output: {Shop:Mario's Total:48.3}
}

func ExampleAsError() {
	client := agxtest.Script(agxtest.Reply{Text: "Half a", Err: agx.KindCutStream}).Client()
	_, err := client.Do(context.Background(), &agx.Request{Messages: []agx.Message{agx.User("Hello")}})
	if errors.Is(err, agx.KindCutStream) {
		fmt.Println("cut after:", agx.AsError(err).Partial.Text())
	}
	// Output: cut after: Half a
}
