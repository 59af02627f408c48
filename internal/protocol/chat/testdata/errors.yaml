a wrong key under a 400:
  status: 400
  body: {error: Incorrect API key given.}
  error: {kind: authentication, message: Incorrect API key given.}

a prompt that is too long, under a 500:
  status: 500
  body: {error: {type: exceed_context_size_error, message: Shorten it.}}
  error: {kind: context_length}

no credit:
  status: 402
  body: {error: {message: Top up.}}
  error: {kind: quota}

a web framework's list of invalid fields:
  status: 422
  body: {detail: [{loc: model}]}
  error: {kind: invalid_request, message: '[{"loc":"model"}]'}

an error inside a list:
  status: 503
  body: [{error: {code: 503, status: UNAVAILABLE, message: Later.}}]
  error: {kind: overloaded, retryable: true, code: UNAVAILABLE, message: Later.}

a gateway's error has the words of the provider behind it:
  body: {error: {code: 429, message: Upstream failed, metadata: {raw: too fast}}}
  error: {kind: rate_limit, retryable: true, message: "Upstream failed: too fast"}

an error with no wrapper:
  body: {object: error, message: Unknown model., code: 404}
  error: {kind: not_found, message: Unknown model.}

an error within a choice keeps the text before it:
  events:
    - {choices: [{delta: {content: Dear}}]}
    - {choices: [{delta: {}, error: {code: 502, message: Lost.}}]}
  parts: [{type: text, text: Dear}]
  error: {kind: server, retryable: true, message: Lost.}

a finish reason that is an error:
  events: [{choices: [{delta: {}, finish_reason: abort}]}, "[DONE]"]
  error: {kind: server, retryable: true, code: abort}

an empty error is none:
  body: {error: {}, choices: [{message: {content: Hello}}]}
  stop: stop

a page under a 200:
  body: <h1>Sign in</h1>
  error: {kind: bad_reply, message: Sign in}
