package secret_test

import (
	"testing"

	"github.com/agx-framework/agx/internal/check"
	"github.com/agx-framework/agx/internal/secret"
)

func TestNames(t *testing.T) {
	for _, c := range []struct {
		name                string
		anywhere, inRequest bool
	}{
		{"OPENAI_API_KEY", true, true},
		{"x-api-key", true, true},
		{"Proxy-Authorization", true, true},
		{"db_pass", true, true},
		{"X-Auth", false, true},
		{"oauth", false, true},
		{"SSH_AUTH_SOCK", false, true},
		{"author", false, false},
		{"GIT_AUTHOR_NAME", false, false},
		{"PWD", false, false},
	} {
		check.Equal(t, "IsName of "+c.name, secret.IsName(c.name), c.anywhere)
		check.Equal(t, "IsRequestField of "+c.name, secret.IsRequestField(c.name), c.inRequest)
	}
}
