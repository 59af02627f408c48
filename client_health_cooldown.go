package agx

import (
	"net/http"
	"time"
)

// longestCooldown bounds what a provider may ask for, so that one absurd header does not remove a member for good.
const longestCooldown = 24 * time.Hour

// cooldown is a time for which pools leave a member alone. Unlike an outage, it begins with the first failure, and no
// success ends it early: that call may have begun before the provider asked for a rest.
type cooldown struct {
	until time.Time
	cause ErrorKind
	// rest is the length of the last one that the provider did not choose. It is 0 once the member has recovered.
	rest time.Duration
}

// watch makes a model's failures cool it. It is for the members of pools, and must come before any call.
func (h *health) watch(model string) {
	if h.cooldowns == nil {
		h.cooldowns = map[string]*cooldown{}
	}
	h.cooldowns[model] = &cooldown{}
}

// cooling returns how much longer a watched model is to be left alone, and why. Both are zero if it may be asked.
func (h *health) cooling(model string) (time.Duration, ErrorKind) {
	h.mu.Lock()
	defer h.mu.Unlock()

	c := h.cooldowns[model]
	if left := time.Until(c.until); left > 0 {
		return left, c.cause
	}
	return 0, ""
}

// noteCooldown is a part of note, and needs the lock held.
func (h *health) noteCooldown(model string, err *Error) {
	own := h.cooldowns[model]
	switch {
	case err != nil && (err.Kind == KindAuthentication || isUnreachable(err)):
		for _, c := range h.cooldowns {
			c.extend(err)
		}
	case own == nil:
	case err == nil && !time.Now().Before(own.until):
		own.rest = 0
	case err != nil && asksForRest(err):
		own.extend(err)
	}
}

// asksForRest reports whether a failure shows that the model would refuse other requests too. Any other failure of the
// provider's may be about one request alone, and is left to the count of outages.
func asksForRest(err *Error) bool {
	switch err.Kind {
	case KindQuota, KindOverloaded:
		return true
	case KindRateLimit:
		return err.Status != http.StatusRequestEntityTooLarge // this one request is over a whole minute's allowance
	}
	return err.Retryable && err.RetryAfter > 0
}

// extend keeps the later of two deadlines.
func (c *cooldown) extend(err *Error) {
	now := time.Now()
	length := min(err.RetryAfter, longestCooldown)
	switch {
	case length > 0:
	case err.Kind == KindAuthentication || err.Kind == KindQuota: // a person must mend these
		length = longestRest
	case now.Before(c.until): // calls that were in flight together count once
		length = max(c.rest, firstRest)
	default:
		c.rest = min(max(2*c.rest, firstRest), longestRest)
		length = c.rest
	}
	if until := now.Add(length); until.After(c.until) {
		c.until = until
		c.cause = err.Kind
	}
}
