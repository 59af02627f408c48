package docs

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agx-framework/agx/e2e/internal/markdown"
)

var (
	inlineCode  = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestRelativeLinksResolve(t *testing.T) {
	for _, page := range manual(t) {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(page.Prose, ""), -1) {
			if err := follow(page.Path, match[1]); err != nil {
				t.Errorf("%s links to %s: %v", filepath.Base(page.Path), match[1], err)
			}
		}
	}
}

func follow(path, address string) error {
	target, err := url.Parse(address)
	if err != nil || target.IsAbs() {
		return err
	}
	if target.Path != "" {
		path = filepath.Join(filepath.Dir(path), target.Path)
	}
	if _, err := os.Stat(path); err != nil || target.Fragment == "" {
		return err
	}
	page, err := markdown.Read(path)
	if err == nil && !anchors(page)[target.Fragment] {
		return fmt.Errorf("no heading has the anchor %q", target.Fragment)
	}
	return err
}

// anchors follows GitHub's rule, which numbers repeated headings.
func anchors(page *markdown.Page) map[string]bool {
	all := map[string]bool{}
	for _, match := range heading.FindAllStringSubmatch(page.Prose, -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		unique := name
		for n := 1; all[unique]; n++ {
			unique = fmt.Sprint(name, "-", n)
		}
		all[unique] = true
	}
	return all
}
