package gateway

import (
	"errors"

	"github.com/agx-framework/agx"
	"github.com/agx-framework/agx/internal/httpapi"
	"github.com/agx-framework/agx/internal/recall"
)

// memory holds the stored replies that a caller may refer to: its owner's, but for those of teams that its key lacks.
type memory struct{ x *httpapi.Exchange }

func (m memory) Reply(id string) (agx.Message, bool, error) {
	if err := m.checkTeam(id); err != nil {
		return agx.Message{}, false, m.failure(err)
	}
	reply, err := recall.Reply(m.x.Ctx, m.x.Front.DB, m.x.Key.Owner, id, m.x.HoldStored)
	return reply, err == nil, m.failure(err)
}

func (m memory) History(id string) ([]agx.Message, bool, error) {
	if err := m.checkTeam(id); err != nil {
		return nil, false, m.failure(err)
	}
	history, err := recall.History(m.x.Ctx, m.x.Front.DB, m.x.Key.Owner, id, m.x.HoldStored)
	return history, err == nil, m.failure(err)
}

// checkTeam fails with recall.ErrUnknown if the reply came from a team that the key may not use.
func (m memory) checkTeam(id string) error {
	if len(m.x.Key.Teams) == 0 { // fast path: it may use all
		return nil
	}
	team, err := recall.TeamOf(m.x.Ctx, m.x.Front.DB, m.x.Key.Owner, id)
	if team != "" && !m.x.Key.MayUse(team) {
		return recall.ErrUnknown
	}
	return err
}

func (m memory) failure(err error) error {
	if err == nil || errors.Is(err, recall.ErrUnknown) {
		return nil
	}
	return m.x.FromStore(err)
}
