package replay

import (
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/playback"
)

var (
	// publicQuery names the parameters that the providers' APIs have. Any other is a gateway's, and may be its key.
	publicQuery = []string{"after", "after_id", "alt", "api-version", "limit"}
	// collections are the steps of a path that come before a name or an id.
	collections = []string{"batches", "deployments", "files", "model", "models"}
)

// hostOf returns "" for a host that only stands in for a provider, and so matches any.
func hostOf(address *url.URL) string {
	host := strings.ToLower(address.Hostname())
	isReserved := strings.HasSuffix(host, ".invalid") && host != playback.SimulatorHost
	if host == "localhost" || net.ParseIP(host).IsLoopback() || isReserved {
		return ""
	}
	return host
}

// pathOf returns the path and the query, less what says who is calling: a cloud's project, and a gateway's key. Those
// are left out and not masked, since whoever replays may have none. What is left out joins the secrets.
func pathOf(address *url.URL, found *secrets) string {
	steps := strings.Split(address.EscapedPath(), "/")
	if i := slices.Index(steps, "projects"); i >= 0 && i+3 < len(steps) && steps[i+2] == "locations" {
		steps = slices.Delete(steps, i, i+4)
	}

	var path strings.Builder
	isPastBase := false
	for _, step := range steps {
		switch {
		case step == "":
		case !isPastBase && (looksLikeKey(step) || found.set.Redact(step) != step):
			found.set.Add(step)
		default:
			path.WriteString("/" + step)
		}
		isPastBase = isPastBase || slices.Contains(collections, step)
	}

	query := address.Query()
	for name, values := range query {
		if slices.Contains(publicQuery, name) {
			continue
		}
		for _, value := range values {
			found.addUnder(name, value)
		}
		query.Del(name)
	}
	if len(query) > 0 {
		path.WriteString("?" + query.Encode())
	}
	return path.String()
}

// looksLikeKey takes a text that is long, and is not just words.
func looksLikeKey(text string) bool {
	const shortestKey = 16
	return len(text) >= shortestKey && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz-_./ ") != ""
}
