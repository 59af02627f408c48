// Command expenses files an expense from a photo and a voice note, with a team of agents.
// With -workflow, the steps are in a fixed order instead: see workflow.go.
//
//	go run ./examples/expenses -simulate               # prints the run's id, and waits
//	go run ./examples/expenses -simulate -approve RUN_ID -call CALL_ID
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

func main() {
	simulate := flag.Bool("simulate", false, "use the simulator, with no keys")
	asWorkflow := flag.Bool("workflow", false, "start the workflow in place of the team")
	approve := flag.String("approve", "", "approve the upload of the run with this id")
	call := flag.String("call", "", "the id of the call to approve")
	flag.Parse()

	begin := start
	if *asWorkflow {
		begin = startWorkflow
	}
	if err := fileExpense(context.Background(), begin, *simulate, *approve, *call); err != nil {
		log.Fatal(err)
	}
}

type starter func(context.Context, *agent.Runner) (*agent.Run, error)

// fileExpense starts a run, or approves the one with the given id and carries it on. Between the two, the run waits in
// the store and no process need be running.
func fileExpense(ctx context.Context, begin starter, simulate bool, approveID, call string) error {
	cfg, err := config.Load("")
	if err != nil {
		return err
	}
	if simulate {
		cfg.Simulate(agxtest.NewSimulator(agxtest.SimulatorOptions{}).Client())
	}

	st, err := sqlite.Open(ctx, cfg.Store)
	if err != nil {
		return err
	}
	defer st.Close()

	runner, err := newRunner(cfg, st)
	if err != nil {
		return err
	}

	var run *agent.Run
	if approveID == "" {
		run, err = begin(ctx, runner)
	} else {
		run, err = approve(ctx, runner, approveID, call)
	}
	if err != nil {
		return err
	}
	printOutcome(run)
	return nil
}

func newRunner(cfg *config.Config, st *store.Store) (*agent.Runner, error) {
	client, err := cfg.Client()
	if err != nil {
		return nil, err
	}
	team, err := newTeam()
	if err != nil {
		return nil, err
	}
	return agent.NewRunner(agent.Options{Client: client, Store: st, Teams: []*agent.Team{team, expense.Team()}})
}

var policyChecker = &agent.Agent{
	Name:         "policy_checker",
	Description:  "Says whether an expense is allowed",
	Model:        "claude-haiku-5-5",
	Instructions: "Meals with a client are allowed up to $60. Alcohol is not.",
}

// newTeam returns a supervisor and the three agents that it routes to. team.yaml has much the same team as a file.
func newTeam() (*agent.Team, error) {
	receiptSchema, err := agx.SchemaFor[Receipt]()
	if err != nil {
		return nil, err
	}
	upload := agent.NewTool("upload", "Adds a receipt to the ledger", addToLedger)
	upload.Approval = true // each call waits for a person

	supervisor := &agent.Agent{
		Model: "gpt-6-luna",
		Instructions: "Have the receipt read and the policy checked at once. " +
			"If the expense is allowed, have it filed. Then tell the user the outcome.",
	}
	reader := &agent.Agent{
		Name:        "receipt_reader",
		Description: "Reads a receipt's photo",
		Model:       "gpt-6-luna",
		Output:      receiptSchema,
	}
	uploader := &agent.Agent{
		Name:        "receipt_uploader",
		Description: "Files a receipt",
		Model:       "claude-sonnet-5-5",
		Tools:       []*agent.Tool{upload},
	}

	return &agent.Team{
		Name:        "expenses",
		Supervisor:  supervisor,
		Agents:      []*agent.Agent{reader, policyChecker, uploader},
		Transcriber: "gpt-transcribe", // turns the voice note into text
		Limits:      agent.Limits{Steps: 30, USD: agx.Dollars(0.50)},
	}, nil
}

// addToLedger is the upload tool. AGX makes its parameters from Receipt, and checks the model's arguments against them.
func addToLedger(_ context.Context, receipt Receipt) (string, error) {
	path := cmp.Or(os.Getenv("LEDGER_FILE"), "ledger.jsonl")
	ledger, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return "", err
	}

	writeErr := json.NewEncoder(ledger).Encode(receipt)
	closeErr := ledger.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		return "", err
	}
	return "Filed.", nil
}

// start returns when the run has ended, or waits for a person.
func start(ctx context.Context, runner *agent.Runner) (*agent.Run, error) {
	return runner.Run(ctx, agent.Input{
		Team:    "expenses",
		Prompt:  "File this lunch.",
		Files:   []agx.File{{Data: photo}, {Data: note}},
		OnEvent: printMessage,
	})
}

// approve names the call, so that approving twice cannot let the next one through unseen.
func approve(ctx context.Context, runner *agent.Runner, id, call string) (*agent.Run, error) {
	_, err := runner.Decide(ctx, id, agent.Decision{Call: call, Action: agent.Approve})
	alreadyDecided := errors.Is(err, store.ErrConflict) // perhaps with agx agent approve
	if err != nil && !alreadyDecided {
		return nil, err
	}
	return runner.Resume(ctx, id, agent.ResumeOptions{OnEvent: printMessage})
}

// printMessage shows what the user and the agents say, and skips a run's other events.
func printMessage(ev agent.Event) {
	if ev.Name != agent.ModelReplied && ev.Name != agent.UserMessage {
		return
	}
	if text := ev.Response.Text(); text != "" {
		fmt.Printf("%s (%s): %q\n", ev.Agent, ev.Response.Messages[0].Role, text)
	}
}

func printOutcome(run *agent.Run) {
	for _, call := range run.Waiting {
		fmt.Printf("%s needs an approval for %s %s\n", call.Agent, call.Tool, call.Arguments)
		fmt.Printf("Run the same command again, adding -approve %s -call %s\n", run.ID, call.Call)
	}
	fmt.Printf("The run is %s, and has cost $%s ($%s simulated).\n", run.Status, run.Totals.USD, run.Totals.SimulatedUSD)
}
