module github.com/agx-framework/agx/e2e

go 1.26.0

replace github.com/agx-framework/agx => ..
