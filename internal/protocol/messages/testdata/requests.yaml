settings get the API's names, and request_params the format's:
  request: {temperature: 0, maxTokens: 50, stop: [END], serviceTier: standard_only, stream: true}
  path: /messages
  wire:
    {model: m, temperature: 0, max_tokens: 50, stream: true, stop_sequences: [END], service_tier: standard_only,
     messages: [{role: user, content: [{type: text, text: Hi}]}]}
  params: {model: m, temperature: 0, max_output_tokens: 50, stop: [END], service_tier: standard_only}

a reply that may take long is streamed unasked:
  request: {maxTokens: 30000}
  wire: {model: m, max_tokens: 30000, stream: true, messages: [{role: user, content: [{type: text, text: Hi}]}]}

the system prompt stands apart, with a cache mark of its own:
  request:
    maxTokens: 50
    cache: {ttl: 1h}
    messages: [{role: system, content: One}, {role: system, content: Two}, {role: user, content: Hi}]
  wire:
    model: m
    max_tokens: 50
    cache_control: {type: ephemeral, ttl: 1h}
    system: [{type: text, text: One}, {type: text, text: Two, cache_control: {type: ephemeral, ttl: 1h}}]
    messages: [{role: user, content: [{type: text, text: Hi}]}]

results and the user's next words make one message:
  request:
    maxTokens: 50
    tools: [{name: weigh, description: Weighs a parcel, parameters: {type: object}, strict: true}]
    toolChoice: required
    parallelToolCalls: false
    messages:
      - {role: user, content: Hi}
      - role: assistant
        content:
          - {type: tool_call, name: weigh, call_id: a, arguments: '{"kg": 1.50}'}
          - {type: tool_call, name: weigh, call_id: b, arguments: '{}'}
      - {role: tool, content: {type: tool_result, call_id: a, output: " "}}
      - {role: tool, content: {type: tool_result, call_id: b, output: "", is_error: true}}
      - {role: user, content: Thanks}
  wire:
    model: m
    max_tokens: 50
    tool_choice: {type: any, disable_parallel_tool_use: true}
    tools: [{name: weigh, description: Weighs a parcel, input_schema: {type: object}, strict: true}]
    messages:
      - {role: user, content: [{type: text, text: Hi}]}
      - role: assistant
        content:
          - {type: tool_use, id: a, name: weigh, input: {kg: 1.50}}
          - {type: tool_use, id: b, name: weigh, input: {}}
      - role: user
        content:
          - {type: tool_result, tool_use_id: a}
          - {type: tool_result, tool_use_id: b, content: The tool failed with no output., is_error: true}
          - {type: text, text: Thanks}

attachments go as bytes, as text or by address:
  request:
    maxTokens: 50
    messages:
      - role: user
        content:
          - {type: image, image_url: "data:image/png;base64,AAEC"}
          - {type: file, file_url: "data:text/csv;base64,YSxi", name: rows.csv}
          - {type: file, file_url: "https://127.0.0.1/a.pdf"}
  wire:
    model: m
    max_tokens: 50
    messages:
      - role: user
        content:
          - {type: image, source: {type: base64, media_type: image/png, data: AAEC}}
          - {type: document, title: rows.csv, source: {type: text, media_type: text/plain, data: "a,b"}}
          - {type: document, source: {type: url, url: "https://127.0.0.1/a.pdf"}}

an effort and a schema share output_config:
  request: {type: json, maxTokens: 50, reasoning: high, schema: {type: object}}
  wire:
    model: m
    max_tokens: 50
    thinking: {type: adaptive, display: summarized}
    output_config: {effort: high, format: {type: json_schema, schema: {type: object}}}
    messages: [{role: user, content: [{type: text, text: Hi}]}]
  params:
    model: m
    max_output_tokens: 50
    thinking: {type: adaptive, display: summarized}
    text: {format: {type: json_schema, schema: {type: object}}}
    reasoning: {effort: high}

a budget turns thinking on:
  request: {maxTokens: 4000, reasoning: {budgetTokens: 2000}}
  params: {model: m, max_output_tokens: 4000, thinking: {type: enabled, budget_tokens: 2000}}

thinking is not turned on within a tool loop:
  request:
    maxTokens: 4000
    reasoning: {budgetTokens: 2000}
    messages:
      - {role: user, content: Hi}
      - {role: assistant, content: {type: tool_call, name: weigh, call_id: a, arguments: "{}"}}
      - {role: tool, content: {type: tool_result, call_id: a, output: 2 kg}}
  params: {model: m, max_output_tokens: 4000}
  warnings: [setting_dropped]

options are merged, their tools are added, and their secrets are masked:
  request:
    maxTokens: 50
    providerOptions: {claude: {top_k: 5, mcp_servers: [{authorization_token: made-up}], tools: [{type: hosted}]}}
  wire:
    {model: m, max_tokens: 50, top_k: 5, mcp_servers: [{authorization_token: made-up}], tools: [{type: hosted}],
     messages: [{role: user, content: [{type: text, text: Hi}]}]}
  params: {model: m, max_output_tokens: 50, top_k: 5, mcp_servers: "****"}
