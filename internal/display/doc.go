// Package display puts text that may be a model's in front of a person: escaped in escape.go, and in columns in
// table.go. It also words costs, shares and times, in figures.go.
package display
