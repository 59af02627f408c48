// Command support is a chat for the customers of many shops. A front agent hands billing questions to a specialist,
// whose refunds of $100 or more wait for a manager while the customer goes on talking.
//
//	go run ./examples/support         # needs no key; then open http://127.0.0.1:8080/
//	go run ./examples/support -live   # asks real models
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/config"
	"github.com/agx-framework/agx/server"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/store/sqlite"
	"github.com/agx-framework/agx/worker"
)

//go:embed page
var page embed.FS

// Refund is what the model asks for. It names no customer: the tool takes that from the run.
type Refund struct {
	USD float64 `json:"usd" jsonschema:"the sum to pay back"`
}

func payBack(ctx context.Context, r Refund) (string, error) {
	return fmt.Sprintf("Paid $%.2f to %s.", r.USD, agent.CallFrom(ctx).Owner), nil
}

func newTeam() *agent.Team {
	refund := agent.NewTool("refund", "Pays money back to the customer", payBack)
	refund.ApprovalWhen = []byte(`{"properties": {"usd": {"minimum": 100}}}`)

	front := &agent.Agent{
		Name:         "front",
		Description:  "Everything but money",
		Model:        "gpt-6-luna",
		Instructions: "Greet the shop's customer, and pass billing questions on.",
		Context:      []string{"shop", "name"},
		Handoffs:     []string{"billing"},
	}
	billing := &agent.Agent{
		Name:         "billing",
		Description:  "Refunds and invoices",
		Model:        "claude-sonnet-5-5",
		Instructions: "Help the shop's customer with refunds. Hand anything else back.",
		Context:      []string{"shop", "name"},
		Handoffs:     []string{"front"},
		Tools:        []*agent.Tool{refund},
	}
	return &agent.Team{Name: "support", Start: "front", Agents: []*agent.Agent{front, billing}}
}

// signIn believes a cookie such as "acme/ann", and a header that claims to be that shop's manager. Yours checks them.
func signIn(r *http.Request) (server.Caller, error) {
	cookie, err := r.Cookie("customer")
	if err != nil {
		return server.Caller{}, errors.New("sign in first")
	}
	shop, name, _ := strings.Cut(cookie.Value, "/")
	if r.Header.Get("X-Manager") != "" { // ScopeMint gives the shop its customers, whose names begin with its own
		return server.Caller{Owner: shop, Name: "manager", Scopes: []store.KeyScope{store.ScopeApprove, store.ScopeMint}}, nil
	}
	values := map[string]string{"shop": shop, "name": name}
	return server.Caller{Owner: cookie.Value, Values: values, CapUSD: agx.Dollars(1), PerMinute: 60}, nil
}

// newSite returns the page with the API beside it, and the worker that carries out their runs.
func newSite(ctx context.Context, client *agx.Client, st *store.Store) (http.Handler, *worker.Worker) {
	runner := must(agent.NewRunner(agent.Options{Client: client, Store: st, Teams: []*agent.Team{newTeam()}}))
	mux := http.NewServeMux()
	mux.Handle("/api/", must(server.New(server.Options{Client: client, Store: st, Runner: runner, SignIn: signIn})))
	mux.Handle("/page/", http.FileServerFS(page))
	mux.Handle("/{$}", http.RedirectHandler("/page/", http.StatusFound))
	return mux, must(worker.New(ctx, runner, worker.Options{}))
}

func main() {
	live := flag.Bool("live", false, "ask real models, with the keys in the environment")
	address := flag.String("addr", "127.0.0.1:8080", "where to listen")
	flag.Parse()

	ctx := context.Background()
	cfg := must(config.Load(""))
	if !*live {
		cfg.Simulate(standIn().Client())
	}
	site, work := newSite(ctx, must(cfg.Client()), must(sqlite.Open(ctx, cfg.Store)))
	go func() { log.Fatal(work.Run(ctx)) }()
	log.Printf("Open http://%s/", *address)
	log.Fatal(http.ListenAndServe(*address, site))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
