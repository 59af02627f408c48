package gateway

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/httpapi"
)

// codeCompressed gives status 415.
const codeCompressed = "unsupported_content_encoding"

var compressions = []string{"gzip", "zstd", "br", "deflate"}

// readBody returns a body of JSON, and refuses one that is compressed. The header alone does not decide that, since a
// proxy or a middleware may leave it on a body that it has decompressed.
func readBody(x *httpapi.Exchange) ([]byte, error) {
	body, err := x.ReadBody()
	if err != nil {
		return nil, err
	}
	encoding := strings.ToLower(x.R.Header.Get("Content-Encoding"))
	if !slices.Contains(compressions, encoding) || looksLikeJSON(body) {
		return body, nil
	}
	return nil, &agx.Error{
		Kind:    agx.KindInvalidInput,
		Code:    codeCompressed,
		Message: "the gateway takes no body with Content-Encoding " + encoding + "; turn the client's compression off",
	}
}

func looksLikeJSON(body []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) && utf8.Valid(body)
}
