the file gets its real extension, and the prompt stays out of request_params:
  request: {language: fr, prompt: Étienne, temperature: 1.5}
  path: /audio/transcriptions
  wire:
    {model: m, language: fr, response_format: json, temperature: 1, prompt: Étienne,
     file: {filename: memo.ogg, content_type: audio/ogg, bytes: 3}}
  params: {model: m, language: fr, response_format: json, temperature: 1}
  warnings: [setting_adjusted]

times that were not asked for are left out:
  body: {text: Hello, segments: [{start: 0, end: 1, text: Hello}], usage: {type: duration, seconds: 3}}
  parts: [{type: text, text: Hello}]
  stop: stop
  billing: {AudioSeconds: 3}

times and speakers:
  request: {response_format: diarized_json}
  params: {model: m, response_format: diarized_json, chunking_strategy: auto}
  body: {text: Hello, duration: 1.5, segments: [{start: 0.5, end: 1, text: Hello, speaker: A}]}
  segments: [{start: 0.5, end: 1, text: Hello, speaker: A}]
  stop: stop
  billing: {AudioSeconds: 1.5}

words in place of phrases:
  request: {response_format: verbose_json, providerOptions: {openai: {timestamp_granularities: [word]}}}
  body: {text: Hi there, segments: [{text: Hi there}], words: [{word: Hi, end: 1}, {word: there, start: 1, end: 2}]}
  segments: [{text: Hi, end: 1}, {text: there, start: 1, end: 2}]
  stop: stop

plain text is not JSON, though it would parse:
  request: {response_format: text}
  body: "42\n"
  parts: [{type: text, text: "42"}]
  stop: stop

a server that ignores the format:
  request: {response_format: srt}
  body: {text: Hello}
  parts: [{type: text, text: Hello}]
  stop: stop

a stream:
  events:
    - {type: transcript.text.delta, delta: Hel}
    - {type: transcript.text.done, text: Hello, usage: {input_tokens: 2, output_tokens: 1, total_tokens: 9}}
  deltas: [Hel, lo]
  stop: stop
  usage: {input_tokens: 8, output_tokens: 1}

a stream is cut until it is done:
  events: [{type: transcript.text.delta, delta: Hel}]
  error: {kind: cut_stream, retryable: true}

an error in place of plain text:
  request: {response_format: text}
  body: {error: {type: invalid_request_error, message: Too short.}}
  error: {kind: invalid_request, message: Too short.}
