package modelrules

import "strings"

// Closing is a model that answers in text, and is closing.
type Closing struct {
	// Provider and Model are as its calls are stored.
	Provider, Model string
	// Home is the provider that the catalogue has it at, and Successor what the catalogue suggests. Each may be empty.
	Home, Successor string
}

// Advice returns the end of a sentence, which names the command that tries the successor on the model's stored calls.
func (c Closing) Advice() string {
	command := "agx eval --from-store --from-model " + c.Model + " --model "
	isAway := c.Home != "" && c.Home != c.Provider
	switch {
	case c.Successor == "":
		return "; to compare another on your own calls: " + command + "MODEL"
	case isAway && !strings.Contains(c.Successor, ":"): // the bare name would send them to a provider that never had them
		command += c.Provider + ":"
	}
	return "; to compare them on your own calls: " + command + c.Successor
}
