package httpapi

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/textx"
)

// maxNameShown bounds how much of an unknown name an error repeats.
const maxNameShown = 100

// AnySuffix ends a name in [Route.Query] that stands for a family of parameters, as in metadata.KEY.
const AnySuffix = "KEY"

// SuffixIn returns what a parameter has in the place of a pattern's AnySuffix, or "" if it is not of that family.
func SuffixIn(name, pattern string) string {
	prefix, isFamily := strings.CutSuffix(pattern, AnySuffix)
	suffix, matches := strings.CutPrefix(name, prefix)
	if !isFamily || !matches {
		return ""
	}
	return suffix
}

// checkQuery refuses a parameter that the route does not read, since a filter that is misspelt would pick everything.
func (x *Exchange) checkQuery(rt *Route) error {
	if x.R.URL.RawQuery == "" || rt.AnyQuery {
		return nil
	}
	values, err := url.ParseQuery(x.R.URL.RawQuery)
	if err != nil {
		return errs.Invalid("", "the query is malformed: %v", err)
	}

	known := strings.Fields(rt.Query)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		isRead := slices.ContainsFunc(known, func(k string) bool { return name == k || SuffixIn(name, k) != "" })
		if !isRead {
			hint := cmp.Or(textx.Suggest(name, known), "; this route takes none")
			return errs.Invalid(textx.Excerpt(name, maxNameShown), "unknown query parameter%s", hint)
		}
	}
	return nil
}
