a rate limit:
  status: 429
  body: {error: {type: tokens, code: rate_limit_exceeded, message: Too fast.}}
  error: {kind: rate_limit, retryable: true, code: rate_limit_exceeded, message: Too fast.}

no credit, under the same status:
  status: 429
  body: {error: {type: insufficient_quota, code: null, message: No credit.}}
  error: {kind: quota}

a prompt that is too long:
  status: 400
  body: {error: {type: invalid_request_error, code: context_length_exceeded, message: Shorten it.}}
  error: {kind: context_length}

reasoning that is refused:
  status: 400
  body: {error: {type: invalid_request_error, code: invalid_encrypted_content, message: Unreadable.}}
  error: {kind: stale_reasoning}

a filter:
  status: 400
  body: {error: {code: content_filter, message: Filtered.}}
  error: {kind: refused}

a conflict is worth another try:
  status: 409
  body: {error: {message: In use.}}
  error: {kind: invalid_request, retryable: true}

a response that failed keeps its usage:
  events:
    - {type: response.failed, response: {status: failed, error: {code: server_error, message: Broke.}, usage: {input_tokens: 4}}}
  usage: {input_tokens: 4}
  error: {kind: server, retryable: true, message: Broke.}

a bad image within a stream is not retried:
  events: [{type: response.failed, response: {error: {code: image_too_small, message: Too small.}}}]
  error: {kind: invalid_request}

an error event:
  events: [{type: error, code: rate_limit_exceeded, message: Too fast.}]
  error: {kind: rate_limit, retryable: true}

a response that has not finished:
  body: {status: queued, output: []}
  error: {kind: server, message: queued}

another API's reply:
  body: {choices: []}
  error: {kind: bad_reply}
