package mcp_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"testing"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/agent/mcp"
	"github.com/agx-framework/agx/internal/check"
)

func TestAKeyThatAServerQuotesIsMasked(t *testing.T) {
	t.Parallel()
	for place, configure := range map[string]func(*mcp.Server){
		"a header":       func(s *mcp.Server) { s.Headers["X-Api-Key"] = token },
		"after a scheme": func(s *mcp.Server) { s.Headers["Authorization"] = "Token " + token },
		"the query":      func(s *mcp.Server) { s.URL += "?region=north&api_key=" + token },
		"a password":     func(s *mcp.Server) { s.URL = "http://clerk:" + token + "@" + s.URL[len("http://"):] },
	} {
		for form, answer := range map[string]func(exchange){
			"a refusal":       status(403, "north: "+token),
			"an error result": func(x exchange) { x.reply(`"result":{"isError":true,"structuredContent":"north: ` + token + `"}`) },
			"a result":        func(x exchange) { x.reply(`"result":{"structuredContent":"north: ` + token + `"}`) },
		} {
			f := paying(t, answer)
			f.tools = `[{"name":"pay","description":"Pays as ` + token + `"}]`
			server := mcp.Server{URL: f.URL, Headers: map[string]string{}}
			configure(&server)

			tools, _ := connect(t, server)
			check.Contains(t, place+", "+form+": "+outcome(t.Context(), tools["pay"]), "north: ****")
			check.Equal(t, "the description", tools["pay"].Description, "Pays as ****")
		}
	}
}

func TestAResultKeepsWhatIsOnlyGuessedToBeSecret(t *testing.T) {
	t.Parallel()
	const data = `"postgres, northern-warehouse"`
	server := payingProgram(t, `{"structuredContent":`+data+`}`)
	server.Env = map[string]string{"DB_PASSWORD": "postgres", "SITE": "northern-warehouse"}
	tools, _ := connect(t, server)
	check.Equal(t, "the outcome", outcome(t.Context(), tools["pay"]), data)
}

func TestAKeyAmongAProgramsArgumentsIsMasked(t *testing.T) {
	t.Parallel()
	shell := payingProgram(t, "").Command[0]
	for _, arguments := range [][]string{{"--api-key", token}, {"--token=" + token}} {
		server := mcp.Server{Command: append([]string{shell, "-c", `echo "cannot use $*" >&2`, "sh"}, arguments...)}
		_, _, err := server.Tools(t.Context())
		check.Lacks(t, fmt.Sprint(err), token)
		check.Contains(t, fmt.Sprint(err), "cannot use", "****")
	}
}

func TestThisProcesssSecretsAreMaskedInEveryPartOfAResult(t *testing.T) {
	const key = `own"4471/value`
	t.Setenv("SHOP_API_KEY", key)
	blob := func(data string) string {
		encoded := base64.StdEncoding.EncodeToString([]byte(data))
		return `{"type":"resource","resource":{"uri":"file:///` + url.PathEscape(key) + `","blob":"` + encoded + `"}}`
	}
	const pdf = "%PDF-1.7\n" + key
	f := paying(t, func(x exchange) {
		x.reply(fmt.Sprintf(`"result":{"content":[%s,%s],"structuredContent":{"a":%q}}`, blob("is "+key), blob(pdf), key))
	})
	f.tools = fmt.Sprintf(`[{"name":"pay","inputSchema":{"type":"object","description":%q}}]`, key)

	tools, _ := connect(t, f.server())
	check.Contains(t, tools["pay"].Parameters, `"description":"****"`)
	check.Equal(t, "the result", call(t, tools["pay"], "{}"), agent.Result{
		Output: `{"a":"****"}`,
		Files:  []agx.File{{Name: "file:///****", Data: []byte("is ****")}, {Name: "file:///****", Data: []byte(pdf)}},
	})
}

func TestAKeyAcrossTheCutOfAProgramsOutputIsMasked(t *testing.T) {
	t.Parallel()
	server := payingProgram(t, "")
	server.Command = []string{"sh", "-c", `printf %2040s%s "" "$TILL_TOKEN" >&2`}
	server.Env = map[string]string{"TILL_TOKEN": token}
	_, _, err := server.Tools(t.Context())
	check.Contains(t, fmt.Sprint(err), " ****\n[10 more bytes")
}
