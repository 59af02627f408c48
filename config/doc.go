// Package config builds an [agx.Client] from the environment and from agx.yaml.
//
// Most programs need only [Client]. One that adjusts the settings first calls [Load], changes the [Config], and then
// calls [Config.Client].
//
// Begin reading at config.go, which loads the file, and client.go, which makes a client of it. provider.go turns one
// entry of the file into a provider, with the table of types in kinds.go and the rules in keys.go for which key may go
// to which address. catalog.go lays the file's models over the built-in ones.
package config
