text goes as a string, and a stream asks for usage:
  request:
    {maxTokens: 50, stop: [END], stream: true, reasoning: low, messages: [{role: user, content: [One, Two]}]}
  path: /chat/completions
  wire:
    {model: m, max_tokens: 50, stream: true, stream_options: {include_usage: true}, stop: [END], reasoning_effort: low,
     messages: [{role: user, content: "One\n\nTwo"}]}
  params: {model: m, max_output_tokens: 50, stop: [END], reasoning: {effort: low}}

quirks of the settings:
  codec: {MaxCompletionTokens: true, NoStreamOptions: true, CacheControl: true}
  request: {maxTokens: 50, stream: true, cache: true}
  wire:
    {model: m, max_completion_tokens: 50, stream: true, cache_control: {type: ephemeral}, messages: [{role: user, content: Hi}]}

OpenAI's reasoning models get the new name for the limit on any server:
  model: {provider: openai, reasons_by_default: true}
  request: {maxTokens: 50}
  wire: {model: m, max_completion_tokens: 50, messages: [{role: user, content: Hi}]}

a schema is nested on the wire, and flat in request_params:
  request: {type: json, schema: {type: object}}
  wire:
    model: m
    response_format: {type: json_schema, json_schema: {name: schema, strict: true, schema: {type: object}}}
    messages: [{role: user, content: Hi}]
  params: {model: m, text: {format: {type: json_schema, name: schema, strict: true, schema: {type: object}}}}

calls are a list, and each result is a message:
  codec: {RequireReasoningContent: true}
  request:
    tools: [{name: weigh, parameters: {type: object}, strict: true}]
    toolChoice: weigh
    parallelToolCalls: false
    messages:
      - role: assistant
        content:
          - {type: tool_call, name: weigh, call_id: a, arguments: '{"kg": 1.50}'}
          - {type: tool_call, name: weigh, call_id: b, arguments: "{}"}
      - role: tool
        content:
          - {type: tool_result, call_id: a, output: ""}
          - {type: tool_result, call_id: b, output: Jammed, is_error: true}
  wire:
    model: m
    tool_choice: {type: function, function: {name: weigh}}
    parallel_tool_calls: false
    tools: [{type: function, function: {name: weigh, parameters: {type: object}, strict: true}}]
    messages:
      - role: assistant
        reasoning_content: ""
        content: null
        tool_calls:
          - {id: a, type: function, function: {name: weigh, arguments: '{"kg": 1.50}'}}
          - {id: b, type: function, function: {name: weigh, arguments: "{}"}}
      - {role: tool, tool_call_id: a, content: ""}
      - {role: tool, tool_call_id: b, content: "Error: Jammed"}

attachments make the content a list:
  request:
    messages:
      - role: user
        content:
          - Look
          - {type: image, image_url: "https://127.0.0.1/a"}
          - {type: file, file_url: "data:audio/mpeg;base64,AAEC"}
          - {type: file, file_url: "data:application/pdf;base64,AAEC"}
  wire:
    model: m
    messages:
      - role: user
        content:
          - {type: text, text: Look}
          - {type: image_url, image_url: {url: "https://127.0.0.1/a"}}
          - {type: input_audio, input_audio: {data: AAEC, format: mp3}}
          - {type: file, file: {filename: file.pdf, file_data: "data:application/pdf;base64,AAEC"}}

a server that takes no reasoning back:
  codec: {NoReasoningReplay: true}
  request:
    messages: [{role: assistant, content: [{type: reasoning, text: Hm, origin: {data: {field: reasoning}}}, Done]}]
  wire: {model: m, messages: [{role: assistant, content: Done}]}
  warnings: [reasoning_dropped]
