// Package agx sends one request format to OpenAI, Claude or any compatible
// server, and returns one response format.
//
// A [Client] routes a [Request] to a [Provider], makes its history and settings
// legal for that model, retries, falls back and validates. Whatever it had to
// change is listed in [Response.Warnings]; whatever went wrong is an [*Error].
//
// Package config builds a Client from the environment and agx.yaml. Package
// agxtest stands in for the providers in tests.
package agx
