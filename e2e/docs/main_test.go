// Package docs checks the manual: its Go compiles, its commands run, its requests parse and its links lead somewhere.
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

func manual(t *testing.T) (pages []*markdown.Page) {
	paths, err := filepath.Glob(filepath.Join(harness.Root(), "docs", "*.md"))
	check.NoError(t, err)
	for _, path := range append(paths, filepath.Join(harness.Root(), "README.md"), filepath.Join(harness.Root(), "CONTRIBUTING.md")) {
		page, err := markdown.Read(path)
		check.NoError(t, err)
		pages = append(pages, page)
	}
	return pages
}

func blocksIn(t *testing.T, language string) (blocks []markdown.Block) {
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
