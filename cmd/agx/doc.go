// Command agx sends requests to language models, stores the conversations, runs agent teams, and serves all of that
// over HTTP. The manual's cli.md and server.md describe its use.
//
// Begin reading at main.go, which lists the commands, and exit.go, which turns an error into a message and a status.
// Each command is in the file of its name, and run.go is the simplest that calls a model. The files that begin with
// agent, ask, batch, doctor or template belong to that command. The rest is what the commands share:
//
//   - client.go makes a client from the configuration and the flags, store.go opens the store, and service.go and
//     tracing.go set up the commands that keep running. last_turn.go says where a conversation's next turn goes.
//   - flags.go has the flags' types, settings.go those that say how a model answers, and complete.go their completions
//     in a shell. ids.go finds the whole id for one that was typed.
//   - input.go reads files and pipes, and prompt.go what a person types.
//   - output.go writes text, JSON and tables, with the help of escape.go and format.go. reply.go prints a model's
//     reply, and progress.go shows that work goes on.
//
// Results go to standard output, and all else to standard error.
package main
