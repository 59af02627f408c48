// Package chaos tests real servers, workers and PostgreSQL while they are killed, frozen and restarted.
//
// AGX_CHAOS_RUNS sets the number of runs, and selects the default lease in place of a short one.
package chaos
