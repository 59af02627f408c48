package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
)

// isNewTemplateName says what save takes. It has no separator and no leading dot, and so stays in the folder.
func isNewTemplateName(name string) bool {
	// Compiling this takes milliseconds, which a variable of the package would add to every command.
	return regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]{0,63}$`).MatchString(name)
}

// saveTemplate returns the path of the template's file. It replaces one of the same name only if it is told to.
func saveTemplate(t *template, replace bool) (string, error) {
	name, _ := cutYAMLExtension(t.name)
	if !isNewTemplateName(name) || !filepath.IsLocal(name) { // Windows has names that are devices
		return "", usageError("%q is no name for a template; use up to 64 letters, digits, '_', '-' and '.'", t.name)
	}
	if _, isYAML := cutYAMLExtension(name); isYAML { // it would be taken for the file of another
		return "", usageError("%q is no name for a template; leave out .yaml and .yml", t.name)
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
