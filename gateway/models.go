package gateway

import (
	"net/http"
	"slices"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/textx"
)

// model has the keys of both vendors, whose SDKs ask for the same path.
type model struct {
	ID          string `json:"id"`
	Object      string `json:"object"`
	Created     int    `json:"created"`
	OwnedBy     string `json:"owned_by"`
	Type        string `json:"type"`
	DisplayName string `json:"display_name"`
	CreatedAt   string `json:"created_at"`
	// The limits are left out where they are not known.
	MaxInputTokens int `json:"max_input_tokens,omitzero"`
	MaxTokens      int `json:"max_tokens,omitzero"`
}

// modelList is always one page.
type modelList struct {
	Object  string  `json:"object"`
	Data    []model `json:"data"`
	HasMore bool    `json:"has_more"`
	FirstID *string `json:"first_id"`
	LastID  *string `json:"last_id"`
}

// newModel gives the earliest date, as Anthropic does for one that is not known.
func newModel(name, owner string) model {
	return model{
		ID: name, Object: "model", OwnedBy: owner, Type: "model", DisplayName: name, CreatedAt: "1970-01-01T00:00:00Z",
	}
}

// listModels lists what the caller may use of the teams, the aliases, the pools and the catalogue.
func (g *Gateway) listModels(x *httpapi.Exchange) error {
	var names []string
	for _, team := range g.front.Runner.Teams() {
		names = append(names, teamPrefix+team)
	}
	names = append(names, g.front.Client.Names()...)
	for _, info := range g.front.Catalog.Models() {
		target, err := g.front.Client.Resolve(info.Name)
		if info.Closes != "past" && err == nil && target.Provider == info.Provider && !slices.Contains(names, info.Name) {
			names = append(names, info.Name)
		}
	}

	list := modelList{Object: "list", Data: []model{}}
	for _, name := range names {
		if m, isUsable := g.modelNamed(x.Key, name); isUsable {
			list.Data = append(list.Data, m)
		}
	}
	if len(list.Data) > 0 {
		list.FirstID = &list.Data[0].ID
		list.LastID = &list.Data[len(list.Data)-1].ID
	}
	return httpapi.ReplyJSON(x, http.StatusOK, list)
}

// describeModel knows any name that leads somewhere, since only a provider can say that it has no such model.
func (g *Gateway) describeModel(x *httpapi.Exchange) error {
	name := x.R.PathValue("id")
	m, isUsable := g.modelNamed(x.Key, name)
	if !isUsable {
		return errNoModel(name)
	}
	return httpapi.ReplyJSON(x, http.StatusOK, m)
}

func errNoModel(name string) error {
	return &agx.Error{
		Kind:    agx.KindNotFound,
		Code:    "model_not_found",
		Path:    "model",
		Message: "this API key has no model named " + textx.Excerpt(name, maxQuoted) + "; /v1/models lists them",
	}
}

// modelNamed reports false for a name that leads nowhere that a key may go.
func (g *Gateway) modelNamed(key *access.Key, name string) (model, bool) {
	if team, isTeam := teamOf(name); isTeam {
		return newModel(name, "agx"), mayTalkTo(g.front, key, team) && !isWorkflow(g.front, team)
	}
	targets, err := g.front.Client.Targets(name)
	if err != nil || !key.Has(access.ScopeCall) {
		return model{}, false
	}
	for _, target := range targets {
		if key.MayCall(target) {
			m := newModel(name, target.Provider)
			m.MaxInputTokens = inputLimit(&target.Info)
			m.MaxTokens = target.Info.MaxOutputTokens
			return m, true
		}
	}
	return model{}, false
}

func inputLimit(info *agx.ModelInfo) int {
	if info.MaxInputTokens > 0 {
		return info.MaxInputTokens
	}
	return info.ContextWindow
}
