// Package modelrules holds the rules about all models that the client and the command must agree on, and that are no
// part of the API.
package modelrules

import "time"

// Efforts lists the values of agx.Reasoning.Effort from least to most. It must not be changed.
var Efforts = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}

// ClosingNotice is how long before a model closes there are warnings of that.
const ClosingNotice = 180 * 24 * time.Hour
