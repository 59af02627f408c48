// Package provider has no code. Its folders hold the providers, and its tests check what they have in common.
package provider
