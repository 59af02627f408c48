package textx

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

// reference matches ${NAME}. It is compiled on first use, so that a program that expands nothing starts sooner.
var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+\}`) })

// Expand replaces each ${NAME} with that variable of the environment, or with nothing if it is not set. Any other $
// stays, and a variable's value is not expanded again.
func Expand(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return reference().ReplaceAllStringFunc(text, func(match string) string { return os.Getenv(nameIn(match)) })
}

// Variables lists the names that [Expand] would read, in order and with any repeats.
func Variables(text string) []string {
	if !strings.Contains(text, "${") {
		return nil
	}
	var names []string
	for _, match := range reference().FindAllString(text, -1) {
		names = append(names, nameIn(match))
	}
	return names
}

func nameIn(match string) string { return match[len("${") : len(match)-len("}")] }
