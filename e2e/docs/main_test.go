// Package docs checks the manual: its Go compiles, its commands run, its requests parse and its links lead somewhere.
// Each kind of block has a file, and "Writing docs" in CONTRIBUTING.md gives the rules.
package docs

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/agx-framework/agx/e2e/internal/harness"
	"github.com/agx-framework/agx/e2e/internal/markdown"
	"github.com/agx-framework/agx/internal/check"
)

func TestMain(m *testing.M) {
	defer harness.RemoveBinary()
	m.Run()
}

// manual returns the pages under docs, with the README and CONTRIBUTING.md.
func manual(t *testing.T) []*markdown.Page {
	paths, err := filepath.Glob(filepath.Join(harness.Root(), "docs", "*.md"))
	check.NoError(t, err)
	paths = append(paths, filepath.Join(harness.Root(), "README.md"), filepath.Join(harness.Root(), "CONTRIBUTING.md"))

	var pages []*markdown.Page
	for _, path := range paths {
		page, err := markdown.Read(path)
		check.NoError(t, err)
		pages = append(pages, page)
	}
	return pages
}

// blocksIn returns the manual's blocks in a language. Finding none is a failure, since a test would then check nothing.
func blocksIn(t *testing.T, language string) []markdown.Block {
	var blocks []markdown.Block
	for _, page := range manual(t) {
		blocks = append(blocks, page.In(language)...)
	}
	if len(blocks) == 0 {
		t.Fatalf("found no %s block", language)
	}
	return blocks
}

func placeOf(block markdown.Block) string {
	return fmt.Sprintf("%s:%d", filepath.Base(block.Path), block.Line)
}
