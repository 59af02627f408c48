// Package tracing tests the spans that a real agx serve exports.
package tracing
