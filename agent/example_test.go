package agent_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/store/sqlite"
)

// A refund waits for a person. Any process that opens the store can approve it and go on.
func Example() {
	ctx := context.Background()
	folder := orExit(os.MkdirTemp("", "agx"))
	defer os.RemoveAll(folder)
	st := orExit(sqlite.Open(ctx, filepath.Join(folder, "agx.db")))
	defer st.Close()
	client := agxtest.Script( // in a real program, from package config
		agxtest.Reply{Calls: []agxtest.Call{{Name: "refund", Arguments: `{"order":17}`}}},
		agxtest.Reply{Text: "Your money is on its way."},
	).Client()

	type Refund struct {
		Order int `json:"order"`
	}
	refund := agent.NewTool("refund", "Refunds an order", func(_ context.Context, r Refund) (string, error) {
		fmt.Println("refunding order", r.Order)
		return "Refunded.", nil
	})
	refund.Approval = true
	team := &agent.Team{Agents: []*agent.Agent{{Instructions: "Help the customer.", Tools: []*agent.Tool{refund}}}}
	runner := orExit(agent.NewRunner(agent.Options{Client: client, Store: st, Teams: []*agent.Team{team}}))

	run := orExit(runner.Run(ctx, agent.Input{Prompt: "Order 17 came broken."}))
	fmt.Printf("%s for %s of %s %s\n", run.Status, run.Waiting[0].WaitsFor, run.Waiting[0].Tool, run.Waiting[0].Arguments)

	orExit(runner.Decide(ctx, run.ID, agent.Decision{Call: run.Waiting[0].Call, Action: agent.Approve}))
	fmt.Println(orExit(runner.Resume(ctx, run.ID, agent.ResumeOptions{})).Answer)
	// Output:
	// waiting for approval of refund {"order":17}
	// refunding order 17
	// Your money is on its way.
}

// A supervisor gives work to an agent, and the run's events show who does what.
func ExampleTeam() {
	ctx := context.Background()
	folder := orExit(os.MkdirTemp("", "agx"))
	defer os.RemoveAll(folder)
	st := orExit(sqlite.Open(ctx, filepath.Join(folder, "agx.db")))
	defer st.Close()
	client := agxtest.Script(
		agxtest.Reply{Calls: []agxtest.Call{{Name: "route", Arguments: `{"next":["billing"],"instructions":"Find invoice 9."}`}}},
		agxtest.Reply{Text: "Invoice 9 was paid in May."},
		agxtest.Reply{Text: "You owe nothing."},
	).Client()

	runner := orExit(agent.NewRunner(agent.Options{Client: client, Store: st, Teams: []*agent.Team{{
		Supervisor: &agent.Agent{Instructions: "Send each question to the right agent."},
		Agents:     []*agent.Agent{{Name: "billing", Description: "Knows the invoices"}},
	}}}))
	orExit(runner.Run(ctx, agent.Input{Prompt: "Is invoice 9 due?", OnEvent: func(ev agent.Event) {
		if ev.Name == agent.RouteStarted {
			fmt.Println(ev.Agent, "asks", ev.Route.Next)
		} else if ev.Name == agent.ModelReplied && ev.Response.Text() != "" {
			fmt.Printf("%s: %s\n", ev.Agent, ev.Response.Text())
		}
	}}))
	// Output:
	// supervisor asks [billing]
	// billing: Invoice 9 was paid in May.
	// supervisor: You owe nothing.
}

func orExit[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
