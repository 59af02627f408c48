// Package chaos tests real servers, workers and PostgreSQL while they are killed, frozen and restarted.
//
// Each run has a clerk look up an invoice, which may be repeated, and then pay it, which may not. The tools write
// down each attempt themselves, so the test can tell from outside AGX that every run paid exactly once. Begin reading
// at TestRunsSurviveFaults.
//
// AGX_CHAOS_RUNS sets the number of runs, and selects the default lease in place of a short one.
package chaos
