package sim

import (
	"cmp"
	"net/http"
	"strings"
)

const statusOverloaded = 529

// apiError is a refusal, before it takes the shape of one API.
type apiError struct {
	status  int
	code    string
	param   string
	message string
}

type openAIError struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    *string `json:"code"`
}

type claudeError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Details struct {
		ErrorCode string `json:"error_code"`
	} `json:"details,omitzero"`
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func (e *apiError) body(protocol api, requestID string) []byte {
	if protocol == apiMessages {
		return encode(struct {
			Type      string      `json:"type"`
			Error     claudeError `json:"error"`
			RequestID string      `json:"request_id"`
		}{"error", e.forClaude(), requestID})
	}
	return encode(struct {
		Error openAIError `json:"error"`
	}{e.forOpenAI()})
}

// event is the error as it appears inside a stream.
func (e *apiError) event(protocol api, requestID string, sequence int) event {
	switch protocol {
	case apiMessages:
		return event{name: "error", data: e.body(protocol, requestID)}
	case apiResponses:
		detail := e.forOpenAI()
		detail.Type, detail.Code = "error", cmp.Or(detail.Code, new(detail.Type))
		return event{name: "error", data: encode(struct {
			openAIError
			Sequence int `json:"sequence_number"`
		}{detail, sequence})}
	default:
		return event{data: e.body(protocol, requestID)}
	}
}

func (e *apiError) forOpenAI() openAIError {
	kind, code := "invalid_request_error", ""
	switch {
	case e.code == "insufficient_quota":
		kind = e.code
	case e.status == http.StatusUnauthorized:
		code = "invalid_api_key"
	case e.status == http.StatusTooManyRequests:
		kind, code = "requests", "rate_limit_exceeded"
	case e.status == http.StatusServiceUnavailable || e.status == statusOverloaded:
		kind, code = "server_error", "server_is_overloaded"
	case e.status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return openAIError{Message: e.message, Type: kind, Param: orNull(e.param), Code: orNull(cmp.Or(e.code, code))}
}

func (e *apiError) forClaude() claudeError {
	detail := claudeError{Type: claudeErrorType(e.status), Message: e.message}
	if strings.HasSuffix(e.code, "_error") {
		detail.Type = e.code
	} else {
		detail.Details.ErrorCode = e.code
	}
	return detail
}

func claudeErrorType(status int) string {
	switch status {
	case http.StatusUnauthorized:
		return "authentication_error"
	case http.StatusPaymentRequired:
		return "billing_error"
	case http.StatusForbidden:
		return "permission_error"
	case http.StatusNotFound:
		return "not_found_error"
	case http.StatusConflict:
		return "conflict_error"
	case http.StatusRequestEntityTooLarge:
		return "request_too_large"
	case http.StatusTooManyRequests:
		return "rate_limit_error"
	case http.StatusGatewayTimeout:
		return "timeout_error"
	case statusOverloaded:
		return "overloaded_error"
	}
	if status >= http.StatusInternalServerError {
		return "api_error"
	}
	return "invalid_request_error"
}
