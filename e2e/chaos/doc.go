// Package chaos tests real servers, workers and PostgreSQL through a bad week: the provider is down and then rate
// limited, the disk fills, processes are killed, frozen and restarted, every approval is repeated, and a changed team
// is deployed.
//
// The tools and the provider keep their own records, so the test can tell from outside AGX that each payment was made
// exactly once, and that the ledger has what was served. Begin reading at TestRunsSurviveFaults.
//
// AGX_CHAOS_RUNS sets the number of runs, and selects the default lease and long outages in place of short ones.
package chaos
