package server

import (
	"net/http"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/modelrules"
	"github.com/agx-framework/agx/store"
)

// metadataParameters stands for the filters on a call's metadata.
const metadataParameters = "metadata." + httpapi.AnySuffix

// bytesInUsageRow is about the size of a row's JSON. A report by conversation has very many.
const bytesInUsageRow = 250

func (s *Server) reportUsage(x *httpapi.Exchange) error {
	q := queryOf(x)
	wanted := store.UsageQuery{
		Since:    q.time("since"),
		Until:    q.time("until"),
		Owner:    q.exact("owner"),
		Key:      q.text("key"),
		Team:     q.exact("team"),
		Metadata: q.family(metadataParameters),
	}
	for grouping := range strings.SplitSeq(q.list("by"), ",") {
		if grouping != "" {
			wanted.By = append(wanted.By, store.Grouping(grouping))
		}
	}
	if q.err != nil {
		return q.err
	}

	isByMetadata := func(by store.Grouping) bool { return strings.HasPrefix(strings.ToLower(string(by)), "metadata") }
	if isEndUser(x) && (len(wanted.Metadata) > 0 || slices.ContainsFunc(wanted.By, isByMetadata)) {
		return httpapi.Forbidden("an end user is not shown metadata")
	}

	report, err := x.Store().Usage(x.Ctx, wanted)
	if err != nil {
		return x.FromStore(err)
	}
	if err := x.HoldStored(int64(len(report.Rows)) * bytesInUsageRow); err != nil {
		return err
	}
	return httpapi.ReplyJSON(x, http.StatusOK, report)
}

// listModels lists the models that are not retired, and that the caller's key may use.
func (s *Server) listModels(x *httpapi.Exchange) error {
	models := slices.DeleteFunc(x.Front.Catalog.Models(), func(model agx.ModelInfo) bool {
		retired := model.Closes == "past"
		_, name := modelrules.SplitCloud(model.Name)
		return retired || !x.Key.Allows(model.Provider, name)
	})
	return httpapi.ReplyList(x, "models", models)
}

func (s *Server) listTeams(x *httpapi.Exchange) error {
	type list struct {
		Teams     []string `json:"teams"`
		Workflows []string `json:"workflows,omitempty"`
	}
	return httpapi.ReplyJSON(x, http.StatusOK, list{Teams: teamsOf(x), Workflows: usable(x, x.Front.Runner.Workflows())})
}

// teamsOf returns the names of those that the caller may use.
func teamsOf(x *httpapi.Exchange) []string { return usable(x, x.Front.Runner.Teams()) }

func usable(x *httpapi.Exchange, teams []string) []string {
	return slices.DeleteFunc(teams, func(team string) bool { return !x.Key.MayUse(team) })
}

func (s *Server) describeCaller(x *httpapi.Exchange) error {
	type description struct {
		Key    string   `json:"key,omitzero"`
		Name   string   `json:"name,omitzero"`
		Owner  string   `json:"owner"`
		Scopes []string `json:"scopes"`
	}
	described := description{Key: x.Key.ID, Name: x.Key.Name, Owner: x.Key.Owner, Scopes: x.Key.Scopes}
	return httpapi.ReplyJSON(x, http.StatusOK, described)
}
