// Package store keeps conversations, the calls that made them, agents' runs and the server's API keys, in SQLite or
// PostgreSQL. Open a [Store] with package sqlite, postgres or auto, and record with one line:
//
//	client = client.With(st.Recorder())
//
// Each response then names its conversation, and a request that names one continues it.
//
//   - [Store.Conversation], [Store.List] and [Store.Usage] read what was recorded.
//   - [Store.Create], [Store.Append], [Store.Fork], [Store.Delete] and [Store.Prune] change conversations with no call.
//   - [Store.Export] and [Store.Import] move them between stores.
//   - [Store.As] keeps each owner's data apart, and [Store.CreateKey] makes a key with which an owner calls a server.
//
// To read the code, begin with recorder.go, and follow a request through recording.go and turn.go. The SQL is all
// in internal/storage.
package store
