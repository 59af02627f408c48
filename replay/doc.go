// Package replay records a program's exchanges with its providers in files, and plays them back with no key and no
// network. In a test, give the client of [ForTest] to config.Config.HTTPClient or to a provider's agx.HTTPOptions.
// Elsewhere, use [NewRecorder] and [Open].
//
// A folder has one JSON file for each distinct request, with that request's replies in order. The files hold no keys,
// and can be read, committed and edited. They do hold the prompts and the answers. The manual's page on recording says
// what matches.
//
// To read the code, begin with file.go, which has the format. request.go and reply.go turn HTTP into that format, and
// recorder.go and player.go are the two directions.
package replay
