package gateway

import (
	"net/http"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/store"
	"github.com/agx-framework/agx/workflow"
)

func (c caller) models() []string {
	return each(itemsOf(c.get("/v1/models?limit=1000").ok().body.Get("data")), "id")
}

func TestTheListOfModelsHasBothVendorsKeys(t *testing.T) {
	r := newRig(t)
	list := r.get("/v1/models?limit=1000").ok()
	check.Equal(t, "the list's keys", keysOf(list.body), []string{"object", "data", "has_more", "first_id", "last_id"})
	check.Equal(t, "last_id", list.at("last_id"), list.at("data.-1.id"))
	check.Contains(t, list.body, `"id":"smart"`, `"id":"claudes"`, `"id":"`+claudeModel+`"`, `"id":"`+embeddingModel+`"`)
	check.Lacks(t, list.body, "dall-e")

	one := r.get("/v1/models/" + claudeModel).ok()
	want := []string{
		"id", "object", "created", "owned_by", "type", "display_name", "created_at", "max_input_tokens", "max_tokens",
	}
	check.Equal(t, "a model's keys", keysOf(one.body), want)
	const slashed = "openai-chat:org/model"
	check.Equal(t, "a name with a slash", r.get("/v1/models/"+slashed).ok().at("id"), slashed)
	r.send(t.Context(), http.MethodHead, "/v1/models", "").ok()
}

func TestTheListOfModelsHasOnlyWhatTheKeyMayUse(t *testing.T) {
	r := newRig(t, withTeams(soloTeam("desk"), soloTeam("vault")))
	narrow := r.withKey(store.Key{Owner: "ann", Models: []string{"claude:" + claudeModel}, Teams: []string{"desk"}})
	check.Equal(t, "a narrow key's", narrow.models(), []string{"team:desk", "mixed", "smart", claudeModel})
	check.Equal(t, "an end user's", r.as("ann", store.ScopeChat).models(), []string{"team:desk", "team:vault"})
	check.Equal(t, "an approver's", r.as("ann", store.ScopeApprove).get("/v1/models").ok().at("data"), "[]")

	for _, name := range []string{"team:vault", "team:none", "lunas", openAIModel} {
		res := narrow.get("/v1/models/" + name)
		res.refused(http.StatusNotFound, false)
		check.Equal(t, "code", res.at("error.code"), "model_not_found")
	}
}

func TestAWorkflowIsNoModel(t *testing.T) {
	echo := workflow.Define("echo", func(_ *workflow.Run, text string) (string, error) { return text, nil })
	r := newRig(t, withTeams(soloTeam("desk"), echo.Team()))
	ann := r.as("ann", store.ScopeChat)
	check.Equal(t, "the models", ann.models(), []string{"team:desk"})
	ann.get("/v1/models/team:echo").refused(http.StatusNotFound, false)

	const body = `{"model":"team:echo","messages":[{"role":"user","content":"Hi"}]}`
	check.Contains(t, ann.post("/v1/chat/completions", body).refused(http.StatusBadRequest, false), "echo is a workflow")
	check.Equal(t, "conversations", len(r.conversations()), 0)
}

func withTeams(teams ...*agent.Team) func(*setup) {
	return func(s *setup) { s.teams = append(s.teams, teams...) }
}

func soloTeam(name string, tools ...*agent.Tool) *agent.Team {
	return &agent.Team{Name: name, Agents: []*agent.Agent{{Model: "smart", Instructions: "Be kind.", Tools: tools}}}
}

func TestAKeyWithACapIsListedNoModelThatLacksAPrice(t *testing.T) {
	r := newRig(t, func(s *setup) {
		s.client.Aliases["local"] = chatModel
		s.client.Pools["locals"] = agx.Pool{{Model: chatModel}}
		s.client.Pools["partly"] = agx.Pool{{Model: chatModel}, {Model: claudeModel}}
	})
	check.Contains(t, r.as("ann").get("/v1/models").ok().body, `"id":"local"`, `"id":"locals"`)

	capped := r.withKey(store.Key{Owner: "ann", CapUSD: usd(t, "1")})
	list := capped.get("/v1/models").ok().body
	check.Contains(t, list, `"id":"smart"`, `"id":"partly"`)
	check.Lacks(t, list, `"id":"local"`, `"id":"locals"`)
	capped.get("/v1/models/"+chatModel).refused(http.StatusNotFound, false)
}
