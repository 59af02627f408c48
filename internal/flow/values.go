package flow

import "maps"

// Overlay returns a new map of a run's values or labels, in which those of over replace those of base.
func Overlay(base, over map[string]string) map[string]string {
	merged := make(map[string]string, len(base)+len(over))
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}
