package server

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/agx-framework/agx/internal/access"
	"github.com/agx-framework/agx/internal/httpapi"
)

// viewerFiles is plain HTML, CSS and JavaScript modules, with nothing to build. They are public: the page gets its data
// from the API, like any other client.
//
//go:embed viewer/index.html viewer/*.svg viewer/*.js viewer/*/*.js viewer/*/*.css
var viewerFiles embed.FS

// viewerPolicy lets the page load only its own files, and makes the browser refuse any string as HTML.
const viewerPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// viewerTypes stands in for package mime, whose answers depend on the machine.
var viewerTypes = map[string]string{
	".html": "text/html",
	".css":  "text/css",
	".js":   "text/javascript",
	".svg":  "image/svg+xml",
}

// viewerRoutes serve the viewer alone. It comes in the same binary, so unlike the API they may change in any release.
func (s *Server) viewerRoutes() []httpapi.Route {
	const (
		anyKey = httpapi.AnyKey
		call   = access.ScopeCall
	)
	return []httpapi.Route{
		{Pattern: "POST /viewer/live", Needs: anyKey, Serve: s.serveLive, SkipsKeyStep: true},
		{Pattern: "POST /viewer/markdown", Needs: anyKey, Serve: s.parseMarkdown, SkipsKeyStep: true},
		{Pattern: "GET /viewer/model", Needs: anyKey, Serve: s.serveDefaultModel},
		{Pattern: "POST /viewer/conversations", Needs: call, Serve: s.openConversation, Unrated: true},
		{Pattern: "DELETE /viewer/conversations/{id}", Needs: call, Serve: s.dropUnusedConversation, Unrated: true},
		{Pattern: "GET /viewer/conversations/{id}/mark", Needs: anyKey, Serve: s.serveMark},
		{Pattern: "GET /viewer/conversations/{id}/answerer", Needs: anyKey, Serve: s.serveAnswerer},
		{Pattern: "GET /viewer/conversations/{id}/case", Needs: anyKey, Serve: s.makeCase},
		{Pattern: "GET /viewer/evaluations", Needs: anyKey, Serve: s.listEvaluations},
		{Pattern: "GET /viewer/evaluations/{id}", Needs: anyKey, Serve: s.readEvaluation},
		{Pattern: "GET /viewer/evaluations/{id}/case", Needs: anyKey, Serve: s.readWholeCase},
	}
}

// serveViewer sends the viewer's file at the request's path, if there is one.
func serveViewer(x *httpapi.Exchange) error {
	if x.R.Method != http.MethodGet && x.R.Method != http.MethodHead {
		return noSuchRoute(x)
	}
	name := strings.TrimPrefix(x.R.URL.Path, "/")
	if name == "" {
		name = "viewer/index.html"
	}
	data, err := viewerFiles.ReadFile(name)
	if err != nil {
		return noSuchRoute(x)
	}

	// The browser keeps each file, but asks every time whether it has changed, so that an upgrade shows at once.
	tag := fmt.Sprintf(`"%.8x"`, sha256.Sum256(data))
	header := x.W.Header()
	header.Set("ETag", tag)
	header.Set("Cache-Control", "no-cache")
	header.Set("Content-Security-Policy", viewerPolicy)
	header.Set("Referrer-Policy", "same-origin")

	if x.R.Header.Get("If-None-Match") == tag {
		x.ReplyEmpty(http.StatusNotModified)
		return nil
	}
	x.Reply(http.StatusOK, viewerTypes[path.Ext(name)]+"; charset=utf-8", data)
	return nil
}
