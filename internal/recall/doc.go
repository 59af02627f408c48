// Package recall finds stored replies again from what a gateway's client sends back of them.
//
// Such a client sends its whole history on each turn, but only what its protocol and its code have kept: no msg_id,
// often no reasoning, arguments that are written anew, and texts that are joined or trimmed. So the recorder gives each
// reply handles, which are digests of the owner and of something that the client does keep. They let it continue the
// conversation, and let the gateway put back what the client could not carry.
//
// Begin with turn.go, which lists the kinds of handle, and fingerprint.go. Then:
//
//   - restore.go puts stored replies back into a history, and hidden.go says which need that
//   - marked.go is the recorder's side, which finds a conversation and writes the handles
//   - start.go lets requests share the examples that they begin with
//   - reply.go finds a reply by its id
//   - run.go does the same for the replies of teams
package recall
