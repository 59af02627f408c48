// Package eval runs a suite of cases on models or on teams, and says how sure one can be of the result.
package eval
