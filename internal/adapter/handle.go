package adapter

import "github.com/agx-framework/agx"

// Handle is embedded in a provider, so that AGX's own packages can reach its Adapter. It has no exported field or
// method, and so adds nothing to the public API.
type Handle struct{ held *Adapter }

// HandleOf returns the Handle of an Adapter, which may be nil.
func HandleOf(a *Adapter) Handle { return Handle{held: a} }

func (h Handle) heldAdapter() *Adapter { return h.held }

// Of returns a provider's Adapter, or nil if it has no Handle.
func Of(provider agx.Provider) *Adapter {
	holder, ok := provider.(interface{ heldAdapter() *Adapter })
	if !ok {
		return nil
	}
	return holder.heldAdapter()
}
