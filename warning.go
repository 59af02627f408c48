package agx

import (
	"fmt"
	"slices"
)

// WarningCode says what a Warning is about. Later releases may add codes. docs/errors.md says what to do about each.
type WarningCode string

// Repairs of the history. They touch only the copy that is sent.
const (
	WarnCallUnanswered    WarningCode = "call_unanswered"    // a tool call had no result, and was given one
	WarnResultOrphaned    WarningCode = "result_orphaned"    // a result had no call, and went as user text
	WarnPartMoved         WarningCode = "part_moved"         // a part went in another place, role or form
	WarnPartDropped       WarningCode = "part_dropped"       // a part is unknown, or the provider cannot take it
	WarnCallRenamed       WarningCode = "call_renamed"       // a call's id or its tool's name was replaced
	WarnArgumentsReplaced WarningCode = "arguments_replaced" // a call's arguments were not a JSON object
	WarnReasoningDropped  WarningCode = "reasoning_dropped"  // reasoning could not go back to this model
	WarnReasoningRejected WarningCode = "reasoning_rejected" // the provider refused earlier reasoning
	WarnBlankDropped      WarningCode = "blank_dropped"      // blank text or an empty message was left out
	WarnSystemAsUser      WarningCode = "system_as_user"     // a late system message went as user text
	WarnImageScaled       WarningCode = "image_scaled"       // a smaller copy of an image was sent
	WarnTurnsJoined       WarningCode = "turns_joined"       // two messages of one role went as one
	WarnResultCut         WarningCode = "result_cut"         // the middle of a very long tool result was left out
	WarnCallSigned        WarningCode = "call_signed"        // another model's call went with a placeholder signature
	WarnTurnAdded         WarningCode = "turn_added"         // a short fixed turn was added
)

// Changes to the settings and the input.
const (
	WarnSettingDropped     WarningCode = "setting_dropped"      // a setting was not sent
	WarnSettingAdjusted    WarningCode = "setting_adjusted"     // the nearest value that the model takes was sent
	WarnSchemaLoosened     WarningCode = "schema_loosened"      // the provider is not enforcing a schema
	WarnSchemaAdjusted     WarningCode = "schema_adjusted"      // a tool's schema went in a form that the provider takes
	WarnLikelyRefused      WarningCode = "likely_refused"       // the model's maker refuses this, though a gateway may not
	WarnPatternUnchecked   WarningCode = "pattern_unchecked"    // Go cannot compile a schema's pattern
	WarnUnknownKey         WarningCode = "unknown_key"          // a key of the request's JSON was not sent
	WarnFileURLUsed        WarningCode = "file_url_used"        // a file's base64 was damaged, so its URL was sent
	WarnMediaTypeCorrected WarningCode = "media_type_corrected" // a file's label disagreed with its bytes
)

// Notes on the call. Strict mode does not refuse these.
const (
	WarnModelClosing     WarningCode = "model_closing"     // the model is retired, or soon will be
	WarnFallback         WarningCode = "fallback"          // a model failed, and the next was tried
	WarnCorrected        WarningCode = "corrected"         // a reply did not fit the schema, and the model was asked again
	WarnUsageMissing     WarningCode = "usage_missing"     // a call reported no usage, so the cost is unknown
	WarnCostUnknown      WarningCode = "cost_unknown"      // a part of the call has a fee that AGX cannot work out
	WarnReplyRepaired    WarningCode = "reply_repaired"    // the reply strayed from its format, and was read as meant
	WarnStopUnknown      WarningCode = "stop_unknown"      // the provider stopped for a reason that AGX does not know
	WarnArgumentsInvalid WarningCode = "arguments_invalid" // a call does not fit a schema that was not sent as written
	WarnSimulated        WarningCode = "simulated"         // the simulator or a recording answered
	WarnNotStored        WarningCode = "not_stored"        // the reply arrived, but the store could not save it
)

// Warning reports one thing that was repaired, dropped or adjusted. It comes with a usable reply.
type Warning struct {
	// Code is for programs to test.
	Code WarningCode `json:"code"`
	// Message is for people, and its wording may change.
	Message string `json:"message"`
	// Path is the place in the request, as in messages[2].content[0], when there is one.
	Path string `json:"path,omitzero"`
	// Extra holds its unknown keys.
	Extra Extra `json:"-"`
}

// String returns the path, the message and the code, on one line.
func (w Warning) String() string {
	if w.Path == "" {
		return fmt.Sprintf("%s [%s]", w.Message, w.Code)
	}
	return fmt.Sprintf("%s: %s [%s]", w.Path, w.Message, w.Code)
}

// Warned reports whether the response has a warning with the code.
func (r *Response) Warned(code WarningCode) bool {
	return slices.ContainsFunc(r.Warnings, func(w Warning) bool { return w.Code == code })
}

// warnings is a list that is being collected.
type warnings []Warning

func (list *warnings) add(code WarningCode, path, format string, args ...any) {
	*list = append(*list, Warning{Code: code, Path: path, Message: fmt.Sprintf(format, args...)})
}

// likelyCause is for the error of a request that turns out to be empty. If a key or a part was
// ignored, it was probably meant to be the content, and this returns a remark that says so.
func (list warnings) likelyCause() string {
	for _, w := range list {
		if w.Code == WarnUnknownKey || w.Code == WarnPartDropped {
			return " (" + w.Path + ": " + w.Message + ")"
		}
	}
	return ""
}
