package gateway

import (
	"compress/gzip"
	"net/http"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

func TestACompressedBodyIsRefusedByItsEncoding(t *testing.T) {
	r := newRig(t)
	c := r.with("Content-Encoding", "gzip")
	eachAPI(t, func(t *testing.T, from *api) {
		body := r.talk(from, claudeModel).add(user("Hello")).body()
		var packed strings.Builder
		w := gzip.NewWriter(&packed)
		_, err := w.Write([]byte(body))
		check.NoError(t, err)
		check.NoError(t, w.Close())

		res := c.in(t).post(from.path, packed.String())
		check.Contains(t, res.refused(http.StatusUnsupportedMediaType, from == viaMessages), "Content-Encoding gzip")
		c.in(t).post(from.path, body).ok()
		c.in(t).post(from.path, "{").refused(http.StatusBadRequest, from == viaMessages)
	})
}

func TestAnEmptyModelIsNotTheDefault(t *testing.T) {
	r := newRig(t, func(s *setup) { s.client.DefaultModel = claudeModel })
	for _, model := range []string{"", " "} {
		eachAPI(t, func(t *testing.T, from *api) {
			checkNames(t, r.in(t).talk(from, model).add(user("Hello")).try(), from == viaMessages, "model")
		})
		checkNames(t, r.post("/v1/embeddings", `{"input":"Hi","model":`+quote(model)+"}"), false, "model")
	}
	check.Equal(t, "requests", len(r.provider.take()), 0)
}
