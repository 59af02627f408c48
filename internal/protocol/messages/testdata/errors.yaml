a rate limit:
  status: 429
  body: {type: error, error: {type: rate_limit_error, message: Too fast.}}
  error: {kind: rate_limit, retryable: true, code: rate_limit_error, message: Too fast.}

a spend limit under the same status:
  status: 429
  body: {type: error, error: {type: rate_limit_error, message: Spent., details: {error_code: enforced_spend_limit_reached}}}
  error: {kind: quota, code: enforced_spend_limit_reached}

an empty balance, known only by its words:
  status: 400
  body: {type: error, error: {type: invalid_request_error, message: Your credit balance is too low.}}
  error: {kind: quota}

a prompt that is too long:
  status: 400
  body: {type: error, error: {type: invalid_request_error, message: "Prompt is too long: 9 tokens > 8"}}
  error: {kind: context_length}

thinking that is refused:
  status: 400
  body: {type: error, error: {type: invalid_request_error, message: "messages.1: Invalid `signature` in `thinking` block"}}
  error: {kind: stale_reasoning}

overload within a stream keeps what had arrived:
  events:
    - {type: message_start, message: {id: r1, usage: {input_tokens: 9}}}
    - {type: error, error: {type: overloaded_error, message: Busy.}}
  usage: {input_tokens: 9}
  error: {kind: overloaded, retryable: true, message: Busy.}

a bad request within a stream is not retried:
  events: [{type: error, error: {type: invalid_request_error, message: No.}}]
  error: {kind: invalid_request}

an error within a whole 200:
  body: {type: error, error: {type: permission_error, message: Not yours.}}
  error: {kind: permission}

a schema that could not be enforced:
  body: {content: [], stop_reason: schema_enforcement_failed}
  error: {kind: bad_output, retryable: true}

a proxy's page:
  status: 502
  body: <h1>Upstream gone</h1>
  error: {kind: server, retryable: true, message: Upstream gone}

a body that stops:
  body: '{"content":[{"type":"te'
  error: {kind: cut_stream, retryable: true}
