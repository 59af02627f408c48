package transport

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/secret"
	"github.com/agx-framework/agx/internal/textx"
)

const (
	// maxPlaceholder is the length up to which a key is taken for a
	// placeholder, such as "none". Masking one would garble ordinary words.
	maxPlaceholder = 4
	// maxMessage is the most characters of a provider's message that an error keeps.
	maxMessage = 2000
)

func (e *Endpoint) noteSecretHeader(name, value string) {
	if secret.IsRequestField(name) {
		e.secrets = append(e.secrets, strings.TrimPrefix(value, "Bearer "))
	}
}

func (e *Endpoint) noteSecretsIn(base *url.URL) {
	if password, ok := base.User.Password(); ok {
		e.secrets = append(e.secrets, password)
	}
	for name, values := range base.Query() {
		if slices.Contains(e.config.PublicQuery, name) {
			continue
		}
		for _, value := range values {
			e.secrets = append(e.secrets, value, url.QueryEscape(value))
		}
	}
}

// redact masks a request's credential, and the configuration's secrets, wherever they stand in text.
func (e *Endpoint) redact(text, credential string) string {
	for _, value := range append([]string{credential}, e.secrets...) {
		if len(value) > maxPlaceholder {
			text = strings.ReplaceAll(text, value, secret.Mask)
		}
	}
	return text
}

// redactError masks before it shortens, since a secret that was cut in two would no longer be found.
func (r *Response) redactError(err *agx.Error) *agx.Error {
	err.Message = textx.Excerpt(r.endpoint.redact(err.Message, r.credential), maxMessage)
	err.Code = r.endpoint.redact(err.Code, r.credential)
	return err
}

// Preview shows a request as Do would send it, with its secrets masked.
func (e *Endpoint) Preview(req *Request) (*agx.WireRequest, error) {
	if e.invalid != nil {
		return nil, e.invalid
	}
	return &agx.WireRequest{
		Method:  cmp.Or(req.Method, http.MethodPost),
		URL:     e.maskedURL(req),
		Headers: e.maskedHeaders(req),
		Body:    req.Body,
	}, nil
}

func (e *Endpoint) maskedHeaders(req *Request) map[string]string {
	header := e.headerFor(req)
	credential := e.config.Signer.SignForPreview(header)
	masked := map[string]string{}
	for name, values := range header {
		value := e.redact(values[0], credential)
		if secret.IsRequestField(name) && !strings.HasSuffix(value, secret.Mask) {
			value = secret.Mask
		}
		masked[strings.ToLower(name)] = value
	}
	return masked
}

func (e *Endpoint) maskedURL(req *Request) string {
	u := e.url(req)
	query := u.Query()
	for name := range e.base.Query() {
		if !slices.Contains(e.config.PublicQuery, name) {
			query.Set(name, secret.Mask)
		}
	}
	u.User = nil
	u.RawQuery = strings.ReplaceAll(query.Encode(), url.QueryEscape(secret.Mask), secret.Mask)
	return u.String()
}
