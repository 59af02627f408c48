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
		prose := inlineCode.ReplaceAllString(page.Prose, "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			address := match[1]
			if err := follow(page.Path, address); err != nil {
				t.Errorf("%s links to %s: %v", filepath.Base(page.Path), address, err)
			}
		}
	}
}

// follow fails unless a link on the page at pagePath leads to a file, and to a heading if it names one.
// It passes every absolute URL, so that the test needs no network.
func follow(pagePath, address string) error {
	target, err := url.Parse(address)
	if err != nil {
		return err
	}
	if target.IsAbs() {
		return nil
	}
	path := pagePath
	if target.Path != "" {
		path = filepath.Join(filepath.Dir(pagePath), target.Path)
	}
	if target.Fragment == "" {
		_, err := os.Stat(path)
		return err
	}
	page, err := markdown.Read(path)
	if err != nil {
		return err
	}
	if !anchors(page)[target.Fragment] {
		return fmt.Errorf("no heading has the anchor %q", target.Fragment)
	}
	return nil
}

// anchors follows GitHub's rule, which numbers repeated headings.
func anchors(page *markdown.Page) map[string]bool {
	all := map[string]bool{}
	for _, match := range heading.FindAllStringSubmatch(page.Prose, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		name := strings.ReplaceAll(words, " ", "-")
		unique := name
		for n := 1; all[unique]; n++ {
			unique = fmt.Sprint(name, "-", n)
		}
		all[unique] = true
	}
	return all
}
