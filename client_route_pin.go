package agx

import (
	"strings"

	"github.com/agx-framework/agx/internal/pin"
)

// routeBack leads to whoever last answered a conversation. It goes by no alias and no default, since either may have
// changed since, and fails if the provider's name now stands for another address.
func (c *Client) routeBack(last pin.Pin) (destination, *Error) {
	to, err := c.destinationOf(last)
	if err != nil {
		return destination{}, err
	}
	if to.backend == nil || !to.isAt(last.Address) {
		return destination{}, errMoved(last)
	}
	return to, nil
}

// destinationOf returns one with no backend if the provider is gone.
func (c *Client) destinationOf(last pin.Pin) (destination, *Error) {
	if last.Provider == "" { // the name is routed like any other, and only the address must agree
		to, pool, err := c.route(last.Model)
		if pool != nil {
			to = pool.memberAt(last.Address)
		}
		return to, err
	}
	provider, err := c.providerNamed(last.Provider)
	return destination{backend: c.backends[provider], name: last.Model}, err
}

// memberAt returns one with no backend if no member is at the address.
func (p *pool) memberAt(address string) destination {
	for _, m := range p.members {
		if m.isAt(address) {
			return m.destination
		}
	}
	return destination{}
}

func (to destination) isAt(address string) bool {
	model := to.backend.provider.Model(to.name)
	if address != "" {
		return address == model.Dialect.Address
	}
	// The record has no address. A model that the vendor is not known to have was probably another server's.
	isVendors := model.Provider != "" && strings.HasPrefix(to.backend.name, model.Provider)
	return isVendors || !model.Dialect.OwnModelsOnly
}

func errMoved(last pin.Pin) *Error {
	var cause string
	switch {
	case last.Address == "":
		cause = "it is not recorded where " + last.Name() + " answered this conversation"
	case last.Provider == "":
		cause = "this conversation was answered at " + last.Address + ", and the default model is elsewhere"
	default:
		cause = "this conversation was answered by " + last.Name() + " at " + last.Address + ", which is no longer configured"
	}
	err := invalid("model", "%s; name a model to say where it may go", cause)
	err.Err = pin.ErrMoved
	return err
}
