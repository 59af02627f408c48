// Package agxtest lets programs that use AGX be tested with no key and no network.
//
// [Provider] plays a script, for unit tests. [Simulator] speaks the three wire
// protocols, refuses what the real APIs refuse, and can inject faults.
package agxtest
