// Package jsonx handles JSON as bytes, so that key order and digits survive.
//
// It has two halves. JSON that people write, and anything off a hot path, goes into structs through the JSON
// library: see codec.go and explain.go. The providers' wire formats and the stored bytes use the rest:
//
//   - [Value] is the text of one value, with lookups that never fail. Begin reading there.
//   - [Scanner] is the single pass beneath Value, which the codecs' fast paths use directly.
//   - [Writer] appends compact JSON to a buffer.
//
// The fuzz tests hold Scanner and Writer to what the library does.
package jsonx
