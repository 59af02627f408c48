// Package sent keeps the request of each call to a provider, so that it can be sent again.
//
// A request is mostly a history that is stored already, so it is kept by reference. Its record stands under "request"
// in the call's JSON, and so is exported, imported and deleted with the call:
//
//	{"base":"0199…","messages":[{"of":"base","upto":41},{"message":{"role":"tool","content":[…]}}]}
//
// The messages are a list of pieces. A piece is one message, or a range of the conversation's, or a range of the
// base's. The base is an earlier call of the same conversation, whose messages are those of its request and then those
// of its reply. A record refers only to what is durable already, or becomes so in the same transaction.
//
// The key "settings" holds the rest of the request as a string of JSON, because a long string is stored only once. If
// it is missing, the settings are the base's. An embedding has "input", and a transcription "file". The model, the type
// and the metadata are those of the call.
//
// Begin with outline.go, which makes the pieces. log.go writes the records, and load.go reads them.
package sent
