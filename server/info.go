package server

import (
	"net/http"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/store"
)

// metadataParameters stands for the filters on a call's metadata.
const metadataParameters = "metadata." + anySuffix

// bytesInUsageRow is about the size of a row's JSON. A report by conversation has very many.
const bytesInUsageRow = 250

func (s *Server) reportUsage(h *httpRequest) error {
	q := h.query()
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
	if h.isEndUser() && (len(wanted.Metadata) > 0 || slices.ContainsFunc(wanted.By, isByMetadata)) {
		return forbidden("an end user is not shown metadata")
	}

	report, err := h.store().Usage(h.ctx, wanted)
	if err != nil {
		return h.fromStore(err)
	}
	if err := h.holdStored(int64(len(report.Rows)) * bytesInUsageRow); err != nil {
		return err
	}
	return replyJSON(h, http.StatusOK, report)
}

// listModels lists the models that are not retired, and that the caller's key may use.
func (s *Server) listModels(h *httpRequest) error {
	models := slices.DeleteFunc(s.opts.Catalog.Models(), func(model agx.ModelInfo) bool {
		retired := model.Closes == "past"
		return retired || !h.key.Allows(model.Provider, model.Name)
	})
	return replyList(h, "models", models)
}

func (s *Server) listTeams(h *httpRequest) error {
	return replyList(h, "teams", h.teams())
}

// teams returns the names of those that the caller may use.
func (h *httpRequest) teams() []string {
	return slices.DeleteFunc(h.server.opts.Runner.Teams(), func(team string) bool { return !h.key.MayUse(team) })
}

func (s *Server) describeCaller(h *httpRequest) error {
	type description struct {
		Key    string   `json:"key,omitzero"`
		Name   string   `json:"name,omitzero"`
		Owner  string   `json:"owner"`
		Scopes []string `json:"scopes"`
	}
	described := description{Key: h.key.ID, Name: h.key.Name, Owner: h.key.Owner, Scopes: h.key.Scopes}
	return replyJSON(h, http.StatusOK, described)
}
