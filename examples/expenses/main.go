// Command expenses files an expense from a photo and a voice note, with a team of agents.
//
//	go run ./examples/expenses -simulate               # prints the run's id, and waits
//	go run ./examples/expenses -simulate -approve ID
package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/sqlite"
)

//go:embed receipt.png
var photo []byte

//go:embed note.ogg
var note []byte

// Receipt is what the reader answers, and what the ledger takes.
type Receipt struct {
	Merchant string  `json:"merchant"`
	Total    float64 `json:"total" jsonschema:"in dollars, with tax"`
}

func addToLedger(_ context.Context, r Receipt) (string, error) {
	ledger, err := os.OpenFile(cmp.Or(os.Getenv("LEDGER_FILE"), "ledger.jsonl"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return "", err
	}
	return "Filed.", cmp.Or(json.NewEncoder(ledger).Encode(r), ledger.Close())
}

func team() *agent.Team {
	upload := agent.NewTool("upload", "Adds a receipt to the ledger", addToLedger)
	upload.Approval = true
	return &agent.Team{
		Name: "expenses", Transcriber: "gpt-transcribe", Limits: agent.Limits{Steps: 30, USD: agx.Dollars(0.50)},
		Supervisor: &agent.Agent{Model: "gpt-6-luna", Instructions: "Have the receipt read and the policy checked at once. " +
			"If the expense is allowed, have it filed. Then tell the user the outcome."},
		Agents: []*agent.Agent{
			{Name: "receipt_reader", Description: "Reads a receipt's photo", Model: "gpt-6-luna", Output: must(agx.SchemaFor[Receipt]())},
			{Name: "policy_checker", Description: "Says whether an expense is allowed", Model: "claude-haiku-5-5",
				Instructions: "Meals with a client are allowed up to $60. Alcohol is not."},
			{Name: "receipt_uploader", Description: "Files a receipt", Model: "claude-sonnet-5-5", Tools: []*agent.Tool{upload}},
		},
	}
}

func show(ev agent.Event) {
	if (ev.Name == agent.ModelReplied || ev.Name == agent.UserMessage) && ev.Response.Text() != "" {
		fmt.Printf("%s (%s): %q\n", ev.Agent, ev.Response.Messages[0].Role, ev.Response.Text())
	}
}

func main() {
	simulate := flag.Bool("simulate", false, "use the simulator, with no keys")
	approve := flag.String("approve", "", "approve the upload of the run with this id")
	flag.Parse()

	ctx, cfg := context.Background(), must(config.Load(""))
	if *simulate {
		cfg.Simulate(agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client())
	}
	st := must(sqlite.Open(ctx, cfg.Store))
	defer st.Close()
	runner := must(agent.NewRunner(agent.Options{Client: must(cfg.Client()), Store: st, Teams: []*agent.Team{team()}}))

	var run *agent.Run
	if *approve == "" {
		run = must(runner.Run(ctx, agent.Input{Prompt: "File this lunch.", Files: []agx.File{{Data: photo}, {Data: note}}, OnEvent: show}))
	} else {
		// A conflict means that it was decided already, perhaps with agx agent approve.
		if _, err := runner.Decide(ctx, *approve, agent.Decision{Action: agent.Approve}); err != nil && !errors.Is(err, store.ErrConflict) {
			log.Fatal(err)
		}
		run = must(runner.Resume(ctx, *approve, agent.ResumeOptions{OnEvent: show}))
	}
	for _, w := range run.Waiting {
		fmt.Printf("%s asks to run %s %s\nRun the same command again, adding -approve %s\n", w.Agent, w.Tool, w.Arguments, run.ID)
	}
	fmt.Printf("The run is %s, and has cost $%s ($%s simulated).\n", run.Status, run.Totals.USD, run.Totals.SimulatedUSD)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
