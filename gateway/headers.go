package gateway

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/protocol/inbound"
	"github.com/agx-framework/agx/internal/textx"
)

// The headers of a reply that are AGX's own, beside the warnings. A stream begins before the last two are known.
const (
	modelHeader        = "Agx-Model"
	replyCacheHeader   = "Agx-Reply-Cache"
	conversationHeader = "Agx-Conversation"
	costHeader         = "Agx-Cost-Usd"
)

// exposedHeaders lists those that a page of another site may read, beside the server's.
const exposedHeaders = modelHeader + ", " + conversationHeader + ", " + costHeader + ", " + runHeader + ", " +
	estimatedHeader + ", " + replyCacheHeader + ", X-Should-Retry, Request-Id, X-Request-Id"

const (
	// maxWarningBytes keeps the headers within the 4 kB that nginx allows by default.
	maxWarningBytes = 2500
	maxQuoted       = 240
)

// describeAnswer sets the headers that say who answered, and what was changed.
func describeAnswer(header http.Header, in *inbound.Request, res *agx.Response) {
	if res.Object.Provider != "" {
		header.Set(modelHeader, inASCII(res.Object.Provider+":"+textx.Excerpt(res.Object.Model, maxQuoted)))
	}
	if res.ReplyCacheHit {
		header.Set(replyCacheHeader, "hit")
	}
	if res.Conversation != "" {
		header.Set(conversationHeader, inASCII(res.Conversation))
	}
	if res.Cost != nil {
		header.Set(costHeader, res.Cost.USD.String())
	}
	setWarnings(header, in, res.Warnings)
}

// setWarnings writes a JSON list, with the places as the client knows them. Each code is there once before any is there
// twice, so that a long history's warnings do not crowd out the others. The store has them all.
func setWarnings(header http.Header, in *inbound.Request, warnings []agx.Warning) {
	if len(warnings) == 0 {
		return
	}
	var firsts, repeats []agx.Warning
	for _, warning := range warnings {
		if slices.ContainsFunc(firsts, func(first agx.Warning) bool { return first.Code == warning.Code }) {
			repeats = append(repeats, warning)
		} else {
			firsts = append(firsts, warning)
		}
	}

	var entries []string
	size := 0
	for _, warning := range append(firsts, repeats...) {
		var w jsonx.Writer
		w.Open('{').Field("code", string(warning.Code)).Optional("path", in.ClientPath(warning.Path))
		w.Field("message", textx.Excerpt(warning.Message, maxQuoted)).Close('}')
		entry := inASCII(string(w.Buf))
		size += len(entry)
		if size > maxWarningBytes {
			break
		}
		entries = append(entries, entry)
	}
	header.Set(httpapi.WarningsHeader, "["+strings.Join(entries, ",")+"]")
}

// inASCII writes all that a header cannot hold as JSON's escapes.
func inASCII(text string) string {
	var plain strings.Builder
	for _, r := range text {
		if ' ' <= r && r <= '~' {
			plain.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&plain, `\u%04x`, unit)
		}
	}
	return plain.String()
}

// forbidsCaching reports whether a request's Cache-Control asks to go past the reply cache.
func forbidsCaching(header http.Header) bool {
	for directive := range strings.SplitSeq(strings.Join(header.Values("Cache-Control"), ","), ",") {
		switch strings.ToLower(strings.TrimSpace(directive)) {
		case "no-cache", "no-store":
			return true
		}
	}
	return false
}
