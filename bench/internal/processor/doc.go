// Package processor tells how much processor time this process has used.
package processor
