// Package upgrade tests the way from the first release to today's version, on a store that is in use.
//
// It builds that release from its commit, so it needs git and the repository's history. Begin reading at
// TestUpgradeLosesAndRepeatsNothing.
package upgrade
