// Package processor tells how much processor time this process has used, and on what.
package processor
