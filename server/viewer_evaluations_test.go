package server

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agxtest"
	"github.com/agx-framework/agx/eval"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/testkit"
	"github.com/agx-framework/agx/internal/testkit/stores"
	"github.com/agx-framework/agx/store"
)

const (
	evaluations = "/viewer/evaluations"
	thirdModel  = "claude-haiku-5-5"
	// hiddenCause is in errors that only the operator may read.
	hiddenCause = "db.internal:5432"
)

// evaluate stores an owner's evaluation. A model says no to a prompt that has its name, and otherwise yes. It
// alternates on "flaky", repeats a prompt that begins with "echo" as text and as a call, and fails on "break".
func (r *rig) evaluate(owner string, suite *eval.Suite, opts eval.RunOptions) *eval.Result {
	var flips atomic.Int64
	sim := agxtest.NewSimulator(agxtest.SimulatorOptions{Answer: func(p agxtest.Prompt) *agxtest.Answer {
		switch {
		case strings.HasPrefix(p.Text, "echo"):
			call := agxtest.Call{Name: "note", Arguments: fmt.Sprintf(`{"text":%q}`, p.Text)}
			return &agxtest.Answer{Text: p.Text, Calls: []agxtest.Call{call}}
		case strings.Contains(p.Text, p.Model), p.Text == "flaky" && flips.Add(1)%2 == 0:
			return &agxtest.Answer{Text: "no"}
		}
		return &agxtest.Answer{Text: "yes"}
	}})
	clientOptions := testkit.Options("http://127.0.0.1", agx.HTTPOptions{Client: sim.Client()})
	clientOptions.Retries = new(0)
	clientOptions.Middleware = []agx.Middleware{{Call: breakOnRequest}}
	client, err := agx.NewClient(clientOptions)
	check.NoError(r.t, err)
	runner, err := eval.NewRunner(eval.Options{Client: client, Store: r.store.As(owner)})
	check.NoError(r.t, err)

	opts.Concurrency = 1 // so that the flaky answers alternate within a model's trials
	res, err := runner.Run(r.t.Context(), suite, opts)
	if !errors.Is(err, agent.ErrUnfinished) {
		check.NoError(r.t, err)
	}
	return res
}

func breakOnRequest(ctx context.Context, call agx.Call, next nextCall) (*agx.Response, error) {
	if messages := call.Request.Messages; strings.Contains(messages[len(messages)-1].Text(), "break") {
		return nil, &agx.Error{Kind: agx.KindInternal, Message: hiddenCause}
	}
	return next(ctx)
}

// suiteOf has a case for each prompt, which expects yes.
func suiteOf(models []string, prompts ...string) *eval.Suite {
	suite := &eval.Suite{Name: "receipts", Expect: eval.Expect{Equals: new("yes")}}
	for _, model := range models {
		suite.Candidates = append(suite.Candidates, eval.Candidate{Model: model})
	}
	for _, prompt := range prompts {
		suite.Cases = append(suite.Cases, eval.Case{Prompt: prompt})
	}
	return suite
}

// textsOf returns one key of each item in a list.
func textsOf(list jsonx.Value, key string) (texts []string) {
	for _, item := range list.Items() {
		texts = append(texts, item.Get(key).Text())
	}
	return texts
}

func TestEvaluationsAreShownOnlyToKeysThatMayReadThemWhole(t *testing.T) {
	for _, engine := range []string{"sqlite", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			r := openRig(t, stores.Address(t, engine))
			suite := suiteOf([]string{openAIModel}, "one")
			anns := r.evaluate("ann", suite, eval.RunOptions{}).ID
			bobs := r.evaluate("bob", suite, eval.RunOptions{}).ID
			ann := r.as("ann", store.ScopeCall)
			admin := r.as("root", store.ScopeAdmin)
			listed := func(c caller, query string) []string {
				return textsOf(c.get(evaluations+query).want(200).Get("evaluations"), "id")
			}
			check.Equal(t, "an owner's", listed(ann, ""), []string{anns})
			check.Equal(t, "an admin's first page", listed(admin, "?limit=1"), []string{bobs})
			check.Equal(t, "the next", listed(admin, "?limit=1&before="+bobs), []string{anns})

			routes := []string{evaluations + "/" + anns, evaluations + "/" + anns + "/case?name=one"}
			for _, route := range routes {
				ann.get(route).want(200)
				admin.get(route).want(200)
				r.as("ann", store.ScopeApprove).get(route).want(200)
				r.as("bob", store.ScopeCall).get(route).wantError(404, agx.KindNotFound)
			}
			limited := store.Key{Owner: "ann", Scopes: []store.KeyScope{store.ScopeCall}, Teams: []string{eval.TeamName}}
			for _, route := range append(routes, evaluations) {
				r.get(route).wantError(401, agx.KindAuthentication)
				r.as("ann", store.ScopeChat).get(route).wantError(403, agx.KindPermission)
				r.withKey(limited).get(route).wantError(403, agx.KindPermission)
			}
			ann.get(strings.Replace(ann.start("chat"), runs, evaluations, 1)).wantError(404, agx.KindNotFound)
			r.awaitIdle()
		})
	}
}

func TestAnEvaluationsCasesAreOrderedForTheChosenPair(t *testing.T) {
	r := newRig(t)
	const both = openAIModel + " " + claudeModel
	suite := suiteOf([]string{openAIModel, claudeModel, thirdModel},
		"fine", both, "break", "flaky", thirdModel, openAIModel, claudeModel)
	suite.Repeat = 2
	res := r.evaluate("", suite, eval.RunOptions{})
	route := evaluations + "/" + res.ID
	names := func(query string) []string { return textsOf(r.get(route+query).want(200).Get("cases"), "name") }

	page := r.get(route).want(200)
	check.Equal(t, "the first pair", string(page.Get("pair")), `{"left":"0","right":"1"}`)
	check.Equal(t, "its changes", textsOf(page.Get("cases"), "change"), []string{"regressed", "improved", "", "", "", "", ""})
	check.Equal(t, "its order", names(""), []string{claudeModel, openAIModel, both, "break", "flaky", thirdModel, "fine"})
	check.Equal(t, "its models", textsOf(page.Get("cases").First().Get("trials").First(), "model"), []string{openAIModel, openAIModel})
	check.Equal(t, "the flaky cases", string(page.Get("flaky")), "[1,1,1]")
	check.Equal(t, "the pair reversed", names("?left=1&right=0&only=regressed"), []string{openAIModel})
	check.Equal(t, "the flaky ones", names("?only=flaky"), []string{"flaky"})
	check.Equal(t, "those with errors", names("?only=error"), []string{"break"})
	check.Equal(t, "the columns of one model", count(r.get(route+"?left=2&right=2").Get("cases").First().Get("trials")), 1)

	for i, query := range []string{"?left=0&right=1", "?left=0&right=2", "?left=1&right=2"} {
		counts := r.get(route + query).want(200).Get("counts")
		got := []int{int(counts.Get("regressed").Float()), int(counts.Get("improved").Float())}
		check.Equal(t, "the changes of "+query, got, []int{res.Comparisons[i].Regressions, res.Comparisons[i].Improvements})
	}
	for _, query := range []string{"?left=3", "?right=-1", "?left=stored", "?right=stored", "?only=best", "?page=x"} {
		r.get(route+query).wantError(400, agx.KindInvalidInput)
	}
}

func TestStoredAnswersAreTheLeftColumn(t *testing.T) {
	r := newRig(t)
	suite := suiteOf([]string{openAIModel}, "same", "other")
	suite.Cases[0].Stored = &eval.Output{Text: "yes"}
	suite.Cases[1].Stored = &eval.Output{Text: "never"}
	page := r.get(evaluations + "/" + r.evaluate("", suite, eval.RunOptions{}).ID).want(200)
	check.Equal(t, "the pair", string(page.Get("pair")), `{"left":"stored","right":"0"}`)
	check.Equal(t, "the changes", textsOf(page.Get("cases"), "change"), []string{"regressed", ""})
	check.Equal(t, "the stored answer", page.Get("cases").First().Get("stored").Get("text").Text(), "never")
}

func TestCasesComeAPageAtATimeAndLongOnesAreCut(t *testing.T) {
	r := newRig(t)
	long := "echo " + strings.Repeat("é", 10*pageText) + " the end"
	suite := suiteOf([]string{openAIModel}, long)
	suite.Cases[0].Name = "a/b ?&#"
	for i := range pageCases + 2 {
		suite.Cases = append(suite.Cases, eval.Case{Prompt: fmt.Sprint("case ", i)})
	}
	route := evaluations + "/" + r.evaluate("", suite, eval.RunOptions{}).ID

	first := r.get(route).want(200)
	check.Equal(t, "the first page's cases", count(first.Get("cases")), pageCases)
	check.Equal(t, "the pages", first.Get("pages").Float(), 2)
	check.Equal(t, "the mark of a cut", string(first.Get("cases").First().Get("cut")), "true")
	check.Lacks(t, first.Value, "the end", "\uFFFD", "case 26")
	for _, query := range []string{"?page=2", "?page=9223372036854775807"} {
		check.Equal(t, query, textsOf(r.get(route+query).want(200).Get("cases"), "name"), []string{"case 24", "case 25", "case 26"})
	}

	whole := r.get(route + "/case?name=" + url.QueryEscape(suite.Cases[0].Name)).want(200)
	output := whole.Get("trials").First().First().Get("output")
	texts := []string{whole.Get("prompt").Text(), output.Get("text").Text(), output.Get("calls").First().Get("arguments").Get("text").Text()}
	check.Equal(t, "the whole texts", texts, []string{long, long, long})
	r.get(route+"/case?name=none").wantError(404, agx.KindNotFound)

	repeated := pairedCase{Trials: [][]eval.Trial{make([]eval.Trial, 100), make([]eval.Trial, 25)}}
	check.Equal(t, "a page of cases with many repeats", casesPerPage([]pairedCase{repeated}), 2)
}

func TestACaseThatOneModelHasNotFinishedIsNoRegression(t *testing.T) {
	r := newRig(t)
	suite := suiteOf([]string{openAIModel, claudeModel}, "one", "two")
	res := r.evaluate("", suite, eval.RunOptions{USD: agx.Dollars(1e-9)})
	page := r.get(evaluations + "/" + res.ID).want(200)
	check.Equal(t, "the status", page.Get("evaluation").Get("status").Text(), "stopped")
	check.Contains(t, page.Get("cases").First(), `"passed"`, `"pending"`)
	check.Equal(t, "the changes", textsOf(page.Get("cases"), "change"), []string{"", ""})
}

func TestAnEvaluationHidesTheCausesOfTheServersOwnErrors(t *testing.T) {
	r := newRig(t)
	ann := r.as("ann", store.ScopeCall)
	suite := suiteOf([]string{openAIModel}, "break", "judged")
	suite.Cases[1].Expect.Judge = "Give it a break."
	page := ann.get(evaluations + "/" + r.evaluate("ann", suite, eval.RunOptions{}).ID).want(200)
	check.Equal(t, "the errors", strings.Count(string(page.Value), httpapi.ServerFailed), 2)
	check.Lacks(t, page.Value, hiddenCause)

	choose := func(context.Context, agent.Step) (agent.Choice, error) {
		return agent.Choice{}, errors.New(hiddenCause)
	}
	suite = suiteOf(nil, "one")
	suite.Candidates = []eval.Candidate{{Team: &agent.Team{Name: "t", Agents: []*agent.Agent{{Model: openAIModel, ForRun: choose}}}}}
	page = ann.get(evaluations + "/" + r.evaluate("ann", suite, eval.RunOptions{}).ID).want(200)
	check.Contains(t, page.Value, "its page says why")
	check.Lacks(t, page.Value, hiddenCause)
}

func TestAConversationBecomesACaseForAKeyThatMayReadItWhole(t *testing.T) {
	r := newRig(t)
	ann := r.as("ann", store.ScopeCall)
	id := ann.post(requests, ask(openAIModel, "Tea 3, pizza 9")).want(200).Get("conversation").Text()
	route := "/viewer/conversations/" + id + "/case"
	check.Contains(t, ann.get(route).want(200).Text(), "- prompt: ", "Tea 3, pizza 9", "as_good_as: ")
	r.as("root", store.ScopeAdmin).get(route).want(200)

	r.as("bob", store.ScopeCall).get(route).wantError(404, agx.KindNotFound)
	r.as("ann", store.ScopeChat).get(route).wantError(403, agx.KindPermission)
	limited := store.Key{Owner: "ann", Scopes: []store.KeyScope{store.ScopeCall}, Teams: []string{"chat"}}
	r.withKey(limited).get(route).wantError(403, agx.KindPermission)

	unanswered := ann.post("/viewer/conversations", "{}").want(201).Get("id").Text()
	ann.get("/viewer/conversations/"+unanswered+"/case").wantError(400, agx.KindInvalidInput)
}
