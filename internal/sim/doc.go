// Package sim simulates the HTTP APIs of OpenAI, Anthropic, Google and Amazon Bedrock. Package agxtest is its public
// face, and documents how it behaves.
//
// It is written from the vendors' documents and shares no code with the codecs that it is used to test, not even a
// JSON reader or a limit. A misreading of a protocol on one side so shows up as a failure on the other.
//
// Begin with [Server.ServeHTTP] and route.go. A request to one of the five conversation APIs then takes three steps:
//
//  1. A reader for its API checks it, and reduces it to a [conversation]. The readers are in the files that end in
//     _request.go, and all state their rules through the [checker]. Gemini's and Converse's first check the request's
//     form against a table of [shapes]. Claude on a cloud reaches the Messages reader through messages_clouds.go.
//  2. The model, in model.go, turns the conversation into a [turn]. It knows nothing of the APIs.
//  3. A writer for the API renders the turn as a [reply], whole or as events. The writers are in the files that end in
//     _reply.go. send.go then sends the reply, or breaks it as a [Fault] asks.
//
// Embeddings, transcriptions and images do all three in the files that are named for them. The rules that depend on the
// model are in family.go and family_clouds.go, and compatible.go tells the other servers of Chat Completions by their
// models' names. hosted.go says when the model uses a provider's own tools, and what it finds.
//
// A batch keeps its lines until it ends, and then gives each to the same code as a live call. batch.go has its life,
// and batch_openai.go and batch_anthropic.go the two APIs.
//
// Nothing is random, and nothing but the prompt cache and the batches is remembered from one request to the next. Ids
// and signatures are hashes of the request (digest.go), so any simulator can check a history that another one wrote.
package sim
