// Package providerbatch reaches OpenAI's and Anthropic's batch APIs through an agx.Client.
//
// A request takes these steps, each of which another process may make, hours after the one before. Nothing is kept in
// memory between them. The caller stores the request, its [Group] and the batch's id.
//
//  1. [Prepare] turns it into a line, and names the group of lines with which it can be sent.
//  2. [Submit] sends a group's lines, up to its [Group.Limits]. After a crash, [Find] and [List] say whether it did.
//  3. [Poll] says how far the batch is, and [Cancel] stops it.
//  4. [Results] downloads what came of each line, and [Complete] makes a response of that.
//
// Every function is safe for concurrent use, and none retries a call. Each error is an *agx.Error with no key in it,
// whose Retryable says whether the step is worth making again. A Group's address is compared and never used: if its
// provider is gone or is now at another address, the error is of KindInvalidInput and wraps [ErrMoved].
//
// The steps are in prepare.go, submit.go, status.go, results.go and complete.go. What differs between the two APIs is
// in openai.go and anthropic.go, behind the interface in vendor.go. The client's own part is in client_batch.go, in
// package agx.
package providerbatch
