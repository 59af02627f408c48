// Package durable keeps a run's journal safe while processes come and go. It knows nothing of what the entries mean.
//
// # The journal
//
// A run is a list of entries that is only ever appended to. Whoever works on it computes its state from them, so
// starting and resuming are the same thing. The rule that makes a crash harmless is to write before acting: an entry
// that says "this is about to be done" is durable before it is done. After a crash, such an entry with no outcome
// behind it marks exactly the work that may or may not have happened.
//
// # The lease
//
// One process at a time may decide what a run does next. It holds a lease, which it renews while it lives, and which
// lapses if it dies or freezes. Another process may then take the run over. Each lease has a higher number than the
// one before, its epoch, and every commit checks that its epoch is still the run's. So a process that was only frozen
// finds, when it wakes, that it is fenced: it cannot commit, and so cannot start anything more.
//
// A commit may be long past when its action begins, so the holder confirms the lease once more at that moment. An
// action that has begun may outlast the lease, and attempt.go lets others know that it is still under way.
//
// # Writers without a lease
//
// Some entries need no lease: a person's decision, a cancellation, or the result of work that a fenced process had
// already begun. So the holder may find, when it commits, that the journal has grown. For that reason it keeps two
// kinds of entry apart. Facts say what has happened, and stay true whatever others wrote, so they are merged in.
// Intentions say what it means to do next, and were made on what it knew, so they are dropped and it plans again.
//
// # Entries from the future
//
// During a deploy, a newer process may write an entry that an older one does not know. Such an entry may say "do
// not pay". So a process cannot take a lease on a run that has one. If one appears while it holds the lease, it may
// still commit facts, but no intention, and it must give the run back to the queue.
//
// Read journal.go, lease.go and commit.go, in that order.
package durable
