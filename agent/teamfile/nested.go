package teamfile

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/agent"
	"github.com/agx-framework/agx/internal/errs"
	"github.com/agx-framework/agx/internal/jsonx"
)

// maxFiles bounds a chain of files, which a link could make endless. Package agent has the limit that users meet.
const maxFiles = 16

// addTeam gives a tool the team that its entry names, if it names one. The file is found from this one's folder.
func (b *builder) addTeam(tool *agent.Tool, reference teamReference) error {
	if reference.file == "" {
		return nil
	}
	if b.teams[tool.Name] == nil {
		team, err := b.loadTeam(reference)
		if err != nil { // it must not match fs.ErrNotExist, which would say that this file is missing
			inner := agx.AsError(err)
			return errs.Invalid("tools."+tool.Name+".team", "%s", strings.TrimPrefix(inner.Path+": "+inner.Message, ": "))
		}
		b.teams[tool.Name] = team
	}
	tool.Team = b.teams[tool.Name]
	return nil
}

func (b *builder) loadTeam(reference teamReference) (*agent.Team, error) {
	path := filepath.FromSlash(reference.file)
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.folder(), path)
	}
	within := append(slices.Clip(b.within), b.path)
	if slices.Contains(within, path) || len(within) > maxFiles {
		return nil, errs.Invalid("", "a team cannot be its own tool, or that of a team within it")
	}
	if reference.definition != nil && !b.isStored {
		return nil, errs.Invalid("", "expected the name of a team's file")
	}
	if reference.definition != nil {
		return fromSource(&agent.Source{File: path, Definition: reference.definition}, b.opts, within)
	}
	return load(path, b.opts, within)
}

// withNestedTeams puts each nested team's stored copy in this file's. A run then notices when one of them changes, and
// can rebuild them all.
func (b *builder) withNestedTeams(stored jsonx.Value) jsonx.Value {
	if len(b.teams) == 0 {
		return stored
	}
	return mapMembers(stored, func(section string, entries jsonx.Value) jsonx.Value {
		if !isKey(section, "tools") {
			return entries
		}
		return mapMembers(entries, b.withNestedTeam)
	})
}

func (b *builder) withNestedTeam(tool string, entry jsonx.Value) jsonx.Value {
	return mapMembers(entry, func(key string, value jsonx.Value) jsonx.Value {
		if !isKey(key, "team") || b.teams[tool] == nil {
			return value
		}
		var w jsonx.Writer
		w.Open('{').Field("file", b.file.Tools[tool].Team.file)
		w.Key("definition").Raw(b.teams[tool].Source.Definition)
		return w.Close('}').Buf
	})
}
