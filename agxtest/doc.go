// Package agxtest lets programs that use AGX be tested with no key and no network.
//
// There are two stand-ins, at different depths:
//
//   - [Script] returns a [Provider] that gives the replies you list, in order. It replaces a provider altogether, and
//     suits a test of your own logic. Begin with it.
//   - [NewSimulator] returns a [Simulator] of the vendors' HTTP APIs, to put behind the real providers. It refuses what
//     those APIs refuse, makes up answers that fit a request's tools and schema, and can inject a [Fault]. It suits a
//     test of whether a request would be accepted, or of retries, fallback, caching and cost.
package agxtest
