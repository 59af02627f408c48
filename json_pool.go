package agx

import (
	"errors"

	"github.com/agx-framework/agx/internal/jsonx"
)

// UnmarshalJSON reads a member, or a string as its model. It refuses an unknown key, and a weight of 0, which would not
// do what its writer meant.
func (m *PoolMember) UnmarshalJSON(data []byte) error {
	if value := jsonx.Value(data); value.Kind() == '"' {
		*m = PoolMember{Model: value.Text()}
		return nil
	}
	var read struct {
		Model   string `json:"model"`
		Weight  *int   `json:"weight"`
		Standby bool   `json:"standby"`
	}
	if err := jsonx.UnmarshalStrict(data, &read); err != nil {
		return err
	}
	*m = PoolMember{Model: read.Model, Standby: read.Standby}
	if read.Weight == nil {
		return nil
	}
	if *read.Weight == 0 {
		return errors.New("a weight is at least 1; to send a member nothing, leave it out or make it a standby")
	}
	m.Weight = *read.Weight
	return nil
}
