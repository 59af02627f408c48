package config

import (
	"strings"

	"github.com/agx-framework/agx"
)

// locatePoolError gives its line in the file to an error of agx.NewClient, if that is about a pool.
func (c *Config) locatePoolError(err error) error {
	cause := agx.AsError(err)
	name, isAboutPool := strings.CutPrefix(cause.Path, "Pools.")
	if !isAboutPool {
		return err
	}
	cause.Path = "pools." + name
	return c.source.Locate(cause)
}
