package textx

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+\}`) })

// Expand replaces each ${NAME} with that variable of the environment. Any other $ stays.
func Expand(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return variable().ReplaceAllStringFunc(text, func(name string) string { return os.Getenv(name[2 : len(name)-1]) })
}

// Variables lists the names that Expand would read.
func Variables(text string) []string {
	names := variable().FindAllString(text, -1)
	for i, name := range names {
		names[i] = name[2 : len(name)-1]
	}
	return names
}
