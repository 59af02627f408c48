// Package limits tests that three real servers on one store hold an API key to its cap and its rate together, also
// when one of them is killed in the middle of calls.
package limits
