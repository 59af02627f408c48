package agx

import (
	"cmp"
	"slices"
)

// fitCache fits the lifetime of the request's own cache setting.
func (out *outgoing) fitCache() {
	r := &out.request
	if r.Cache != nil && r.Cache.TTL != "" {
		r.Cache = &Cache{TTL: out.fitTTL("cache.ttl", r.Cache.TTL)}
	}
}

// fitTTL picks the longest lifetime that is not longer, and so dearer, than the one asked for.
func (out *outgoing) fitTTL(path, ttl string) string {
	asked, _ := parseTTL(ttl) // one in a stored history may be no lifetime, and then gets the shortest
	chosen := ""
	for i, offer := range out.model.CacheTTLs {
		if lifetime, _ := parseTTL(offer); i == 0 || lifetime <= asked {
			chosen = offer
		}
	}
	if lifetime, _ := parseTTL(chosen); lifetime != asked {
		out.warnings.add(WarnSettingAdjusted, path, "%s has no cache lifetime of %s; %s is used",
			out.request.Model, ttl, cmp.Or(chosen, "its default"))
	}
	return chosen
}

// cacheMark is the place of a mark in the copy that is sent.
type cacheMark struct {
	field **Cache
	// key is the request's key that holds it.
	key string
	// shared says that it is on a tool or a system message, and so probably on a prefix that many conversations have.
	shared bool
	// onInput says that it is on what a user, the system or a tool said.
	onInput bool
	// onOpaque says that it is on a part that goes back to its maker unchanged.
	onOpaque bool
}

// fitCacheMarks leaves only the marks that the API takes, with lifetimes that it takes. It runs after the hand-over,
// which may have moved or dropped parts.
func (out *outgoing) fitCacheMarks() {
	if out.keepsCacheMarks() {
		return
	}
	marks := slices.Concat(out.marksOnTools(), out.marksOnMessages())
	if len(marks) == 0 {
		return
	}
	dialect := &out.model.Dialect
	marks = out.dropMarks(marks, "takes no cache mark there", func(_ int, m cacheMark) bool {
		return dialect.NoCacheMarks || m.onOpaque || (dialect.CacheMarksOnInputOnly && !m.onInput)
	})
	marks = out.dropSurplusMarks(marks)
	out.fitMarkTTLs(marks)
}

// marksOnTools copies the tools if any has a mark, so that it can be changed.
func (out *outgoing) marksOnTools() []cacheMark {
	r := &out.request
	var marks []cacheMark
	for i := range r.Tools {
		if r.Tools[i].Cache == nil {
			continue
		}
		if marks == nil {
			r.Tools = slices.Clone(r.Tools)
		}
		marks = append(marks, cacheMark{field: &r.Tools[i].Cache, key: "tools", shared: true})
	}
	return marks
}

// marksOnMessages copies the content of each message that has a mark.
func (out *outgoing) marksOnMessages() []cacheMark {
	var marks []cacheMark
	for i := range out.request.Messages {
		m := &out.request.Messages[i] // in the hand-over's own list
		if !hasCacheMark(m.Content) {
			continue
		}
		m.Content = slices.Clone(m.Content)
		for j := range m.Content {
			p := &m.Content[j]
			liftInnerMarks(p)
			if p.Cache == nil {
				continue
			}
			marks = append(marks, cacheMark{
				field:    &p.Cache,
				key:      "messages",
				shared:   m.Role == RoleSystem,
				onInput:  m.Role != RoleAssistant,
				onOpaque: p.Type == PartReasoning || p.Type == PartProvider,
			})
		}
	}
	return marks
}

func hasCacheMark(parts []Part) bool {
	for i := range parts {
		if parts[i].Cache != nil || hasCacheMark(parts[i].Content) {
			return true
		}
	}
	return false
}

// liftInnerMarks moves a mark within a tool's result to the result, which is cached as a whole.
func liftInnerMarks(result *Part) {
	if !hasCacheMark(result.Content) {
		return
	}
	result.Content = slices.Clone(result.Content)
	for i := range result.Content {
		result.Cache = cmp.Or(result.Cache, result.Content[i].Cache)
		result.Content[i].Cache = nil
	}
}

// dropMarks removes some marks from the request, with one warning, and returns the rest.
func (out *outgoing) dropMarks(marks []cacheMark, reason string, drop func(index int, m cacheMark) bool) []cacheMark {
	var kept []cacheMark
	droppedFrom := ""
	for i, m := range marks {
		if drop(i, m) {
			*m.field = nil
			droppedFrom = m.key
		} else {
			kept = append(kept, m)
		}
	}
	if droppedFrom != "" {
		out.warnings.add(WarnSettingDropped, droppedFrom, "%s %s; %d of the request's %d are not sent",
			out.request.Model, reason, len(marks)-len(kept), len(marks))
	}
	return kept
}

// dropSurplusMarks keeps the marks on the shared prefix, and then the newest. Old ones pile up in a history.
func (out *outgoing) dropSurplusMarks(marks []cacheMark) []cacheMark {
	room := out.model.Dialect.MaxCacheMarks
	if room <= 0 {
		return marks
	}
	if out.request.Cache != nil { // that is a mark too, at the end
		room--
	}
	shared := 0
	for shared < min(room, len(marks)) && marks[shared].shared {
		shared++
	}
	firstOfNewest := len(marks) - (room - shared)
	return out.dropMarks(marks, "takes only a few cache marks", func(i int, _ cacheMark) bool {
		return shared <= i && i < firstOfNewest
	})
}

// fitMarkTTLs gives each mark a lifetime. What is cached for long includes all that stands before it, so no mark may
// have a shorter one than a later mark, and lengthening it costs nothing.
func (out *outgoing) fitMarkTTLs(marks []cacheMark) {
	requestTTL := ""
	if out.request.Cache != nil {
		requestTTL = out.request.Cache.TTL
	}
	offers := out.model.CacheTTLs
	longest := requestTTL
	for _, m := range slices.Backward(marks) {
		asked := (*m.field).TTL
		ttl := requestTTL
		if asked != "" {
			ttl = out.fitTTL(m.key, asked)
		}

		if slices.Index(offers, ttl) >= slices.Index(offers, longest) {
			longest = ttl
		} else if asked != "" {
			out.warnings.add(WarnSettingAdjusted, m.key,
				"a cache mark of %s stands before one of %s, and gets that", ttl, longest)
		}
		*m.field = &Cache{TTL: longest}
	}
}
