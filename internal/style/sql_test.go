package style_test

import (
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/agx-framework/agx/internal/check"
)

// mayHoldSQL lists the folders of the main module whose code, and not only whose tests, may hold SQL.
var mayHoldSQL = map[string]bool{
	"internal/storage": true,
	// Only tests import it. It makes and drops the schema that each of them runs in, before there is a store.
	"internal/testkit/stores": true,
}

// looksLikeSQL matches a statement or a piece of one. Keywords count in capitals only, as AGX writes them, since most
// are English words too. The use of one of AGX's tables counts in any case.
var looksLikeSQL = regexp.MustCompile(strings.Join([]string{
	`\b(SELECT|INSERT INTO|DELETE FROM|WHERE|ORDER BY|GROUP BY|FOR UPDATE|PRAGMA|LISTEN|NOTIFY|VACUUM)(\s|$)`,
	`\b(CREATE|ALTER|DROP) (TABLE|INDEX|SCHEMA|UNIQUE|VIRTUAL)\b`,
	`\bSET \w+ =`,
	`_pragma=`,
	`(?i:\b(from|into|join|update)\s+agx_)`,
}, "|"))

func TestOnlyStorageHoldsSQL(t *testing.T) {
	for folder, sources := range parseRepository(t) {
		if mayHoldSQL[folder] || !inMainModule(folder) {
			continue
		}
		for _, s := range sources {
			if s.isTest() {
				continue
			}
			for node := range ast.Preorder(s.file) {
				if text := stringOf(node); looksLikeSQL.MatchString(text) {
					line := positions.Position(node.Pos()).Line
					t.Errorf("%s:%d: put this SQL behind a named method of internal/storage: %.60q", s.path, line, text)
				}
			}
		}
	}
}

// inMainModule leaves out the folders under one at the top that has a go.mod of its own.
func inMainModule(folder string) bool {
	top, _, _ := strings.Cut(folder, "/")
	_, err := os.Stat(filepath.Join(root, top, "go.mod"))
	return top == "." || err != nil
}

// stringOf returns the value of a string literal, and "" for any other node.
func stringOf(node ast.Node) string {
	literal, ok := node.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return ""
	}
	text, _ := strconv.Unquote(literal.Value) // the parser has checked it
	return text
}

func TestSQLIsToldFromOtherText(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT 1":                        "SELECT ",
		" WHERE id = $1":                  "WHERE ",
		"UPDATE runs SET length = 1":      "SET length =",
		"select id from agx_runs":         "from agx_",
		"DROP TABLE notes":                "DROP TABLE",
		"LISTEN ":                         "LISTEN ",
		"?_pragma=synchronous(FULL)":      "_pragma=",
		"DELETE /api/v1/conversations":    "",
		"agx_runs":                        "",
		"select a model where one is set": "",
	} {
		check.Equal(t, "the SQL in "+text, looksLikeSQL.FindString(text), want)
	}
}
