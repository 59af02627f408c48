package server

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
)

// viewer is plain HTML, CSS and JavaScript modules, with nothing to build.
//
//go:embed viewer/index.html viewer/*.css viewer/*.js viewer/*.svg
var viewer embed.FS

// viewerPolicy lets the page load only its own files, and makes the browser refuse any string as HTML.
const viewerPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

var viewerTypes = map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

// serveViewer reports whether the request was for one of the viewer's files.
func (x *exchange) serveViewer() bool {
	name := strings.TrimPrefix(x.r.URL.Path, "/")
	if name == "" {
		name = "viewer/index.html"
	}
	data, err := viewer.ReadFile(name)
	if err != nil || (x.r.Method != http.MethodGet && x.r.Method != http.MethodHead) {
		return false
	}
	h, tag := x.w.Header(), fmt.Sprintf(`"%.8x"`, sha256.Sum256(data))
	h.Set("Content-Security-Policy", viewerPolicy)
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-cache")
	if h.Set("ETag", tag); x.r.Header.Get("If-None-Match") == tag {
		x.status = http.StatusNotModified
		x.w.WriteHeader(x.status)
	} else {
		x.write(http.StatusOK, viewerTypes[path.Ext(name)]+"; charset=utf-8", data)
	}
	return true
}
