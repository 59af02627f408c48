package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/textx"
	"github.com/agx-framework/agx/internal/yamlx"
)

// newTemplateName is what save takes. It has no separator and no leading dot, and so stays in the folder.
var newTemplateName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]{0,63}$`)

// templateFile is a YAML file in the folder of templates.
type templateFile struct{ name, path string }

// templateFolder need not exist.
func templateFolder() (string, error) {
	if folder := os.Getenv("AGX_TEMPLATES"); folder != "" {
		return folder, nil
	}
	folder, err := os.UserConfigDir()
	if err != nil {
		return "", usageError("there is no folder for templates (%v); set AGX_TEMPLATES", err)
	}
	return filepath.Join(folder, "agx", "templates"), nil
}

// cutYAMLExtension takes either extension, in any letter case.
func cutYAMLExtension(file string) (name string, found bool) {
	extension := filepath.Ext(file)
	if !strings.EqualFold(extension, ".yaml") && !strings.EqualFold(extension, ".yml") {
		return file, false
	}
	return strings.TrimSuffix(file, extension), true
}

// templateFiles passes over hidden files, such as those that editors and macOS leave.
func templateFiles() ([]templateFile, error) {
	folder, err := templateFolder()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, usageError("reading the templates: %v", err)
	}

	var files []templateFile
	for _, entry := range entries {
		name, isYAML := cutYAMLExtension(entry.Name())
		if isYAML && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, templateFile{name: name, path: filepath.Join(folder, entry.Name())})
		}
	}
	return files, nil
}

// findTemplate returns the file with a name, in any letter case, or nil. The name is only compared with what the folder
// lists, and never made part of a path.
func findTemplate(files []templateFile, typed string) (*templateFile, error) {
	name, _ := cutYAMLExtension(typed)
	for _, matches := range []func(templateFile) bool{
		func(file templateFile) bool { return filepath.Base(file.path) == typed },
		func(file templateFile) bool { return file.name == name },
		func(file templateFile) bool { return strings.EqualFold(file.name, name) },
	} {
		first := slices.IndexFunc(files, matches)
		if first < 0 {
			continue
		}
		others := files[first+1:]
		if second := slices.IndexFunc(others, matches); second >= 0 {
			return nil, usageError("the template %q could be %s or %s; rename one", name, files[first].path, others[second].path)
		}
		return &files[first], nil
	}
	return nil, nil
}

func loadTemplate(name string) (*template, error) {
	files, err := templateFiles()
	if err != nil {
		return nil, err
	}
	file, err := findTemplate(files, name)
	if err != nil {
		return nil, err
	}
	if file != nil {
		return readTemplate(*file)
	}

	var names []string
	for _, file := range files {
		names = append(names, file.name)
	}
	folder, _ := templateFolder() // templateFiles has found it
	return nil, usageError("there is no template %q in %s%s", name, folder, textx.Suggest(name, names))
}

// saveTemplate returns the path of the template's file. It replaces one of the same name only if it is told to.
func saveTemplate(t *template, replace bool) (string, error) {
	name, _ := cutYAMLExtension(t.name)
	if !newTemplateName.MatchString(name) || !filepath.IsLocal(name) { // Windows has names that are devices
		return "", usageError("%q is no name for a template; use up to 64 letters, digits, '_', '-' and '.'", t.name)
	}
	text, err := t.asYAML()
	if err != nil {
		return "", err
	}
	files, err := templateFiles()
	if err != nil {
		return "", err
	}
	existing, err := findTemplate(files, name)
	switch {
	case err != nil:
		return "", err
	case existing != nil && !replace:
		return "", usageError("the template %s exists, in %s; to replace it, add --force", existing.name, existing.path)
	case existing != nil:
		return existing.path, replaceFile(existing.path, text)
	}

	folder, _ := templateFolder() // templateFiles has found it
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	file, err := os.OpenFile(filepath.Join(folder, name+".yaml"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	return file.Name(), writeOrRemove(file, text)
}

// replaceFile leaves the old file whole if the new one cannot be written. It replaces a link, and not its target.
func replaceFile(path string, text []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".saving-")
	if err != nil {
		return err
	}
	if err := writeOrRemove(file, text); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// writeOrRemove closes a new file, and leaves none that is cut short.
func writeOrRemove(file *os.File, text []byte) error {
	_, err := file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

// asYAML returns a file that people can edit. The library's plain style does not give every text back as it was, so a
// value that it would change is written as JSON, which is YAML too.
func (t *template) asYAML() ([]byte, error) {
	data, err := jsonx.Marshal(t)
	if err != nil {
		return nil, err
	}
	var text []byte
	for key, value := range jsonx.Value(data).Members() {
		entry, isFaithful := plainYAML(key, value)
		if !isFaithful {
			entry = fmt.Appendf(nil, "%s: %s\n", key, printableJSON(jsonx.Compact(value)))
		}
		text = append(text, entry...)
	}
	return text, nil
}

func plainYAML(key string, value jsonx.Value) (entry []byte, isFaithful bool) {
	var decoded yaml.MapSlice
	err := yaml.UnmarshalWithOptions(fmt.Appendf(nil, "%s: %s", key, value), &decoded, yaml.UseOrderedMap())
	if err != nil {
		return nil, false
	}
	entry, err = yaml.MarshalWithOptions(decoded, yaml.UseLiteralStyleIfMultiline(true))
	if err != nil || bytes.ContainsFunc(entry, controlsTerminal) {
		return nil, false
	}
	// The end of a text of several lines may be read differently when a key follows it.
	for _, after := range []string{"", "next: 1\n"} {
		doc, err := yamlx.Parse(key, slices.Concat(entry, []byte(after)))
		if err != nil || !bytes.Equal(jsonx.Compact(doc.JSON.Get(key)), jsonx.Compact(value)) {
			return nil, false
		}
	}
	return entry, true
}
