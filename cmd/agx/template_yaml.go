package main

import (
	"github.com/agx-framework/agx/internal/jsonx"
	"github.com/agx-framework/agx/internal/yamlx"
)

// asYAML returns a file that people can edit.
func (t *template) asYAML() ([]byte, error) {
	data, err := jsonx.Marshal(t)
	if err != nil {
		return nil, err
	}
	return yamlx.Format(data), nil
}
