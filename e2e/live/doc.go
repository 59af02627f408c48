// Package live tests AGX on real models, behind servers that are not its own.
// The tests skip unless AGX_LIVE is set: see the run script and docs/real-models.md.
package live
