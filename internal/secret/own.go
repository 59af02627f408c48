package secret

import (
	"os"
	"slices"
	"strings"
	"sync"
)

type setting struct{ name, value string }

// own holds this process's secrets.
var own struct {
	sync.Mutex
	// settings and variables are those that it has been told to remember.
	settings  []setting
	variables []string
	// set is made from those and environment, and is nil when it has to be made again.
	set         *Set
	environment []string
}

// Remember treats a setting from a file or a flag as if it were in the environment: from now on, whatever
// [Set.AddSetting] would take of it is among this process's own secrets.
func Remember(name, value string) {
	own.Lock()
	defer own.Unlock()
	if s := (setting{name, value}); !slices.Contains(own.settings, s) {
		own.settings = append(own.settings, s)
		own.set = nil
	}
}

// RememberVariables counts these variables among this process's own secrets from now on, although their names may not
// look like a secret's. A value that is ordinary, or whose name says that it is harmless, is still not masked.
func RememberVariables(names []string) {
	own.Lock()
	defer own.Unlock()
	for _, name := range names {
		if !slices.Contains(own.variables, name) {
			own.variables = append(own.variables, name)
			own.set = nil
		}
	}
}

// ownSecrets works the set out again only if the environment has changed.
func ownSecrets() *Set {
	environment := os.Environ()
	own.Lock()
	defer own.Unlock()
	if own.set != nil && slices.Equal(environment, own.environment) {
		return own.set
	}

	set := &Set{}
	for _, entry := range environment {
		if name, value, _ := strings.Cut(entry, "="); name != "PWD" { // the working folder, not a password
			set.AddSetting(name, value)
		}
	}
	for _, s := range own.settings {
		set.AddSetting(s.name, s.value)
	}
	for _, name := range own.variables {
		set.addVariable(name)
	}
	own.set = set
	own.environment = environment
	return set
}
