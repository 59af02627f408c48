package config

import (
	"math"
	"time"

	"github.com/agx-framework/agx/internal/errs"
)

// ReplyCacheLimits returns ReplyCacheTTL and ReplyCacheMB as store.ReplyCacheOptions takes them, with 0 for a default.
// A bad value gives an *[agx.Error] of kind invalid_input, which names its line if it came from a file.
func (c *Config) ReplyCacheLimits() (ttl time.Duration, maxBytes int64, err error) {
	ttl, err = parseTimeout("reply_cache_ttl", c.ReplyCacheTTL)
	switch {
	case err != nil:
	case ttl == 0 && c.ReplyCacheTTL != "":
		err = errs.Invalid("reply_cache_ttl", "give a time above 0, or turn the cache off with reply_cache: false")
	case c.ReplyCacheMB < 0 || c.ReplyCacheMB > math.MaxInt32:
		err = errs.Invalid("reply_cache_mb", "give a size from 1 to %d", math.MaxInt32)
	}
	if err != nil {
		return 0, 0, c.source.Locate(err)
	}
	return ttl, int64(c.ReplyCacheMB) << 20, nil
}
