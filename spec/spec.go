// Package spec holds the JSON Schemas (draft 2020-12) of AGX's format.
package spec

import "embed"

// Files holds request.schema.json, response.schema.json, message.schema.json
// and event.schema.json. They refer to each other by those names.
//
//go:embed *.schema.json
var Files embed.FS
