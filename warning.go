package agx

import (
	"fmt"
	"slices"

	"github.com/agx-framework/agx/internal/jsonx"
)

// WarningCode says what a Warning is about. docs/errors.md says what to do about each.
type WarningCode string

// Repairs of the history.
const (
	WarnCallUnanswered    WarningCode = "call_unanswered"
	WarnResultOrphaned    WarningCode = "result_orphaned"
	WarnPartMoved         WarningCode = "part_moved"
	WarnPartDropped       WarningCode = "part_dropped"
	WarnCallRenamed       WarningCode = "call_renamed"
	WarnArgumentsReplaced WarningCode = "arguments_replaced"
	WarnReasoningDropped  WarningCode = "reasoning_dropped"
	WarnReasoningRejected WarningCode = "reasoning_rejected"
	WarnBlankDropped      WarningCode = "blank_dropped"
	WarnSystemAsUser      WarningCode = "system_as_user"
	WarnTurnAdded         WarningCode = "turn_added"
)

// Changes to the settings and the input.
const (
	WarnSettingDropped     WarningCode = "setting_dropped"
	WarnSettingAdjusted    WarningCode = "setting_adjusted"
	WarnSchemaLoosened     WarningCode = "schema_loosened"
	WarnPatternUnchecked   WarningCode = "pattern_unchecked"
	WarnUnknownKey         WarningCode = "unknown_key"
	WarnFileURLUsed        WarningCode = "file_url_used"
	WarnMediaTypeCorrected WarningCode = "media_type_corrected"
)

// Notes on the call.
const (
	WarnModelClosing WarningCode = "model_closing"
	WarnFallback     WarningCode = "fallback"
	WarnCorrected    WarningCode = "corrected"
	WarnUsageMissing WarningCode = "usage_missing"
	WarnSimulated    WarningCode = "simulated"
	WarnNotStored    WarningCode = "not_stored"
)

// Warning reports one thing that was repaired, dropped or adjusted.
type Warning struct {
	Code    WarningCode `json:"code"`
	Message string      `json:"message"`
	// Path is the place in the request, as in messages[2].content[0].
	Path  string `json:"path,omitzero"`
	Extra Extra  `json:"-"`
}

// String returns the warning on one line.
func (w Warning) String() string {
	if w.Path == "" {
		return fmt.Sprintf("%s [%s]", w.Message, w.Code)
	}
	return fmt.Sprintf("%s: %s [%s]", w.Path, w.Message, w.Code)
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (w *Warning) UnmarshalJSON(data []byte) error {
	type fields Warning
	return jsonx.UnmarshalOpen(data, (*fields)(w), &w.Extra)
}

// Warned reports whether the response has a warning with the code.
func (r *Response) Warned(code WarningCode) bool {
	return slices.ContainsFunc(r.Warnings, func(w Warning) bool { return w.Code == code })
}

type warnings []Warning

func (list *warnings) add(code WarningCode, path, format string, args ...any) {
	*list = append(*list, Warning{Code: code, Path: path, Message: fmt.Sprintf(format, args...)})
}

func messagePath(i int) string { return fmt.Sprintf("messages[%d]", i) }

// place is a part's position in a history.
type place struct{ message, part int }

func (p place) String() string { return fmt.Sprintf("messages[%d].content[%d]", p.message, p.part) }

// MarshalJSON implements [encoding/json.Marshaler].
func (w Warning) MarshalJSON() ([]byte, error) {
	type fields Warning
	return jsonx.MarshalOpen(fields(w), w.Extra)
}
