package server

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/agx-framework/agx/internal/access"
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
func (s *Server) viewerRoutes() []route {
	const call = access.ScopeCall
	return []route{
		{pattern: "POST /viewer/live", needs: anyKey, serve: s.serveLive, skipsKeyStep: true},
		{pattern: "POST /viewer/markdown", needs: anyKey, serve: s.parseMarkdown, skipsKeyStep: true},
		{pattern: "GET /viewer/model", needs: anyKey, serve: s.serveDefaultModel},
		{pattern: "POST /viewer/conversations", needs: call, serve: s.openConversation, unrated: true},
		{pattern: "DELETE /viewer/conversations/{id}", needs: call, serve: s.dropUnusedConversation, unrated: true},
		{pattern: "GET /viewer/conversations/{id}/mark", needs: anyKey, serve: s.serveMark},
		{pattern: "GET /viewer/conversations/{id}/answerer", needs: anyKey, serve: s.serveAnswerer},
	}
}

// serveViewer sends the viewer's file at the request's path, if there is one.
func serveViewer(h *httpRequest) error {
	if h.r.Method != http.MethodGet && h.r.Method != http.MethodHead {
		return noSuchRoute(h)
	}
	name := strings.TrimPrefix(h.r.URL.Path, "/")
	if name == "" {
		name = "viewer/index.html"
	}
	data, err := viewerFiles.ReadFile(name)
	if err != nil {
		return noSuchRoute(h)
	}

	// The browser keeps each file, but asks every time whether it has changed, so that an upgrade shows at once.
	tag := fmt.Sprintf(`"%.8x"`, sha256.Sum256(data))
	header := h.w.Header()
	header.Set("ETag", tag)
	header.Set("Cache-Control", "no-cache")
	header.Set("Content-Security-Policy", viewerPolicy)
	header.Set("Referrer-Policy", "same-origin")

	if h.r.Header.Get("If-None-Match") == tag {
		h.replyEmpty(http.StatusNotModified)
		return nil
	}
	h.reply(http.StatusOK, viewerTypes[path.Ext(name)]+"; charset=utf-8", data)
	return nil
}
