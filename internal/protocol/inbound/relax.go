package inbound

import (
	"slices"

	"github.com/agx-framework/agx"
)

// A dialect states the rules of the API's own vendor, and so is only a guess for the other servers that speak it. A
// request that such a server would take from the client must not be changed, or refused, on its way through AGX.
// What the catalogue knows of a model still holds, as do the quirks that the operator has stated for the server.

// isListed reports whether the catalogue knows a model as one vendor's.
func isListed(model *agx.ModelInfo) bool { return model.Provider != "" }

// relax lifts the rules that are AGX's own caution, and not the protocol's.
func (a *aim) relax(req *agx.Request, model *agx.ModelInfo) {
	dialect := &model.Dialect
	a.leavesSchema = dialect.Schemas != agx.SchemasInPrompt
	if a.leavesSchema {
		req.Type = agx.TypeText
		req.Schema = nil
	}
	if a.AsNamed || !isListed(model) { // nothing can repair an attachment, so the server may as well judge it
		dialect.MediaTypes = nil
		dialect.NoFileURLs = false
	}
	if a.AsNamed {
		dialect.ImageDetails = nil
		dialect.ServiceTiers = nil
		dialect.OneSampler = false // the older of Anthropic's models take both
	}
	if a.Trusted {
		a.dropGuesses(model)
	}
	// Some of Anthropic's models take a late system message. One with a block of the API's own can go in no other way.
	if a.API == Messages && (a.AsNamed || slices.ContainsFunc(req.Messages, isSystemWithOwnPart)) {
		dialect.NoLateSystem = false
	}
}

// longestCallID is the length of the longest ids that compatible servers are known to give, and so to take.
const longestCallID = 64

// dropGuesses lifts the limits that were taken over from the vendor's models, for a model that is none of those.
func (a *aim) dropGuesses(model *agx.ModelInfo) {
	dialect := &model.Dialect
	dialect.MinOutputTokens = 0
	dialect.MaxStops = min(dialect.MaxStops, 0) // below 0, the server takes none
	if !dialect.OwnModelsOnly {
		dialect.NoResultMedia = false
	}
	if !dialect.OwnModelsOnly && dialect.MaxCallID > 0 {
		dialect.MaxCallID = max(dialect.MaxCallID, longestCallID)
	}
	if a.API == Messages { // on the other APIs it is a server's quirk
		model.NoPrefill = false
	}
}

func isSystemWithOwnPart(m agx.Message) bool {
	return m.Role == agx.RoleSystem && hasOwnPart(m.Content)
}
