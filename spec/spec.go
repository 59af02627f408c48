// Package spec holds the JSON Schemas (draft 2020-12) of AGX's format: a request, a response, a message and a stream's
// event. Use them to validate JSON that is written for AGX, or to generate types in another language.
//
// The schemas allow unknown keys and unknown types of part, as AGX's readers do, so that a later version can add them.
package spec

import "embed"

// Files holds request.schema.json, response.schema.json, message.schema.json and event.schema.json, at its root.
// They refer to each other by those names, so a validator needs a loader that reads from Files.
//
//go:embed *.schema.json
var Files embed.FS
