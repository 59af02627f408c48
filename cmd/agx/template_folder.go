package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agx-framework/agx/internal/textx"
)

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
		func(file templateFile) bool { return strings.EqualFold(file.name, typed) }, // as of a.yaml.yaml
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
