a whole reply, whose cached tokens leave the input:
  body:
    id: r1
    choices: [{message: {role: assistant, content: Hello}, finish_reason: stop}]
    usage: {prompt_tokens: 100, prompt_tokens_details: {cached_tokens: 80, audio_tokens: 5}, completion_tokens: 3}
  parts: [{type: text, text: Hello}]
  stop: stop
  usage: {input_tokens: 20, cache_read_input_tokens: 80, output_tokens: 3}
  billing: {AudioTokens: 5}

reasoning that only the total counts is output:
  body:
    choices: [{message: {content: Hello}}]
    usage: {prompt_tokens: 10, completion_tokens: 3, total_tokens: 53, completion_tokens_details: {reasoning_tokens: 40}}
  stop: stop
  usage: {input_tokens: 10, output_tokens: 43, reasoning_output_tokens: 40}

a stream whose usage follows its finish reason:
  events:
    - {id: r1, model: m, created: 1, choices: [{index: 0, delta: {role: assistant, content: ""}}]}
    - {id: r1, choices: [{index: 0, delta: {content: Hel}, finish_reason: null}], usage: null}
    - {id: r1, choices: [{index: 1, delta: {content: Another choice}}]}
    - {id: r1, choices: [{index: 0, delta: {content: lo}, finish_reason: stop}]}
    - {id: r1, choices: [], usage: {prompt_tokens: 9, completion_tokens: 2}}
    - "[DONE]"
  deltas: [Hel, lo]
  parts: [{type: text, text: Hello}]
  stop: stop
  usage: {input_tokens: 9, output_tokens: 2}

a finish reason is enough to end a stream:
  events: [{choices: [{delta: {content: So far}, finish_reason: length}]}]
  stop: length
  incomplete: true

a stream with neither a finish reason nor its sentinel is cut:
  events: [{choices: [{delta: {content: Dear}}]}]
  parts: [{type: text, text: Dear}]
  error: {kind: cut_stream, retryable: true}

the fragments of two calls may alternate:
  events:
    - {choices: [{delta: {tool_calls: [{index: 0, id: a, function: {name: f, arguments: '{"n":'}}]}}]}
    - {choices: [{delta: {tool_calls: [{index: 1, id: b, function: {name: g}}]}}]}
    - {choices: [{delta: {tool_calls: [{index: 0, function: {arguments: "1}"}}]}, finish_reason: stop}]}
  parts:
    - {type: tool_call, name: f, call_id: a, arguments: '{"n":1}'}
    - {type: tool_call, name: g, call_id: b, arguments: "{}"}
  stop: tool_calls

two calls at one index stay two:
  events:
    - {choices: [{delta: {tool_calls: [{index: 0, id: a, function: {name: f, arguments: '{"n":1}'}}]}}]}
    - {choices: [{delta: {tool_calls: [{index: 0, id: b, function: {name: f, arguments: {"n": 2}}}]}}]}
    - "[DONE]"
  parts:
    - {type: tool_call, name: f, call_id: a, arguments: '{"n":1}'}
    - {type: tool_call, name: f, call_id: b, arguments: '{"n":2}'}
  stop: tool_calls

a call that is restated at the end stays one:
  events:
    - {choices: [{delta: {tool_calls: [&whole {index: 0, id: a, function: {name: pay, arguments: '{"usd":5}'}}]}}]}
    - {choices: [{delta: {tool_calls: [*whole]}, finish_reason: tool_calls}]}
  parts: [{type: tool_call, name: pay, call_id: a, arguments: '{"usd":5}'}]
  stop: tool_calls

a message that is restated at the end is not read twice:
  events:
    - {choices: [{delta: {content: Hello}}]}
    - {choices: [{message: {content: Hello}, finish_reason: stop}]}
  parts: [{type: text, text: Hello}]
  stop: stop

reasoning goes back in the field that it came in:
  body: {choices: [{message: {content: Done, reasoning_content: Hm, reasoning: Hm}}]}
  parts:
    - {type: reasoning, text: Hm, origin: {api: api, host: host, model: m, data: {field: reasoning_content}}}
    - {type: text, text: Done}
  stop: stop
  replay: [{role: assistant, reasoning_content: Hm, content: Done}]

streamed details go back joined, with their signature:
  events:
    - {choices: [{delta: {reasoning_details: [{type: reasoning.text, index: 0, text: H}]}}]}
    - {choices: [{delta: {reasoning_details: [{type: reasoning.text, index: 0, text: m, signature: signed}]}}]}
    - {choices: [{delta: {content: Done}, finish_reason: stop}]}
  deltas: [H, m, Done]
  stop: stop
  replay: [{role: assistant, reasoning_details: [{type: reasoning.text, index: 0, text: Hm, signature: signed}], content: Done}]

reasoning within the content goes back there:
  body:
    choices: [{message: {content: &chunks [{type: thinking, thinking: [{type: text, text: Hm}]}, {type: text, text: Done}]}}]
  stop: stop
  replay: [{role: assistant, content: *chunks}]

a call's signature goes back with it:
  body:
    choices:
      - message:
          tool_calls: [&signed {id: a, type: function, function: {name: f, arguments: "{}"}, extra_content: {mark: signed}}]
  stop: tool_calls
  replay: [*signed]

a refusal:
  body: {choices: [{message: {content: null, refusal: Not that.}, finish_reason: stop}]}
  parts: [{type: text, text: Not that.}]
  stop: refusal

a reply that a filter cut:
  body: {choices: [{message: {content: ""}, finish_reason: content_filter}]}
  parts: []
  stop: content_filter
  incomplete: true
