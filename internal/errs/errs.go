// Package errs makes the two kinds of *agx.Error that every layer above the client returns.
package errs

import (
	"fmt"

	"github.com/agx-framework/agx"
)

// Invalid returns an error of kind invalid_input. The path names the place in the input, and may be empty.
func Invalid(path, format string, args ...any) error {
	return &agx.Error{Kind: agx.KindInvalidInput, Path: path, Message: fmt.Sprintf(format, args...)}
}

// AsInvalid returns an error of kind invalid_input that wraps a cause, or nil for nil.
func AsInvalid(cause error) error {
	if cause == nil {
		return nil
	}
	return &agx.Error{Kind: agx.KindInvalidInput, Message: cause.Error(), Err: cause}
}

// Store returns an error of kind store that wraps a database's error, which must not be nil.
func Store(cause error) error {
	return &agx.Error{Kind: agx.KindStore, Message: cause.Error(), Err: cause}
}

// CodeConnectionLost marks an error of kind network whose request may have reached the provider.
const CodeConnectionLost = "connection_lost"
