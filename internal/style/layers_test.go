package style_test

import (
	"go/ast"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/agx-framework/agx/"

// forbiddenImports holds, for each layer's folder, what no code within it may import, outside its tests.
var forbiddenImports = map[string][]string{
	// A codec must work over any transport.
	"internal/protocol":  {"net/http", module + "internal/transport", module + "internal/adapter", module + "provider"},
	"internal/transport": {module + "internal/protocol", module + "internal/adapter", module + "provider"},
	// The simulator checks the codecs, which it cannot do with their own code.
	"internal/sim": {module + "internal/protocol", module + "internal/transport", module + "internal/adapter"},
	// The journal must serve for work that has no prompts in it.
	"internal/durable": {module + "agent", module + "store", module + "internal/access"},
	// The shared steps serve any protocol, and so know no route. The gateway builds on the server, and not the reverse.
	"internal/httpapi": {module + "server", module + "gateway"},
	"server":           {module + "gateway"},
	"cmd":              {module + "internal/storage", module + "internal/access"},
}

func isWithin(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func TestLayersKeepApart(t *testing.T) {
	for folder, sources := range parseRepository(t) {
		for layer, forbidden := range forbiddenImports {
			if !isWithin(folder, layer) {
				continue
			}
			for _, s := range sources {
				checkImports(t, s, forbidden)
			}
		}
	}
}

func checkImports(t *testing.T, s source, forbidden []string) {
	if s.isTest() {
		return
	}
	for _, spec := range s.file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		for _, other := range forbidden {
			if isWithin(path, other) {
				t.Errorf("%s imports %s", s.path, path)
			}
		}
	}
}

func TestTheTransportNamesNoVendor(t *testing.T) {
	vendors := regexp.MustCompile(`(?i)openai|anthropic|claude|azure|gemini|google|llama|mistral|api-version`)
	for folder, sources := range parseRepository(t) {
		for _, s := range sources {
			if !isWithin(folder, "internal/transport") || s.isTest() {
				continue
			}
			for node := range ast.Preorder(s.file) {
				if literal, ok := node.(*ast.BasicLit); ok && vendors.MatchString(literal.Value) {
					t.Errorf("%s has %s, which belongs in a codec or a provider", s.path, literal.Value)
				}
			}
		}
	}
}
