nothing is stored, and reasoning is asked for in a form that can go back:
  request: {maxTokens: 50, topP: 0.5, reasoning: low, serviceTier: flex}
  path: /responses
  wire:
    model: m
    top_p: 0.5
    max_output_tokens: 50
    store: false
    reasoning: {effort: low, summary: auto}
    include: [reasoning.encrypted_content]
    service_tier: flex
    input: [{role: user, content: [{type: input_text, text: Hi}]}]
  params: {model: m, top_p: 0.5, max_output_tokens: 50, reasoning: {effort: low, summary: auto}, service_tier: flex}

a budget becomes an effort:
  request: {reasoning: {budgetTokens: 900}}
  params: {model: m, reasoning: {effort: medium, summary: auto}}
  warnings: [setting_adjusted]

a schema is strict unless it is a hint:
  request: {type: json, schema: {type: object, default: {key: a}}, schemaAsHint: true}
  params:
    {model: m, text: {format: {type: json_schema, name: schema, strict: false, schema: {type: object, default: {key: a}}}}}

JSON with no schema:
  request: {type: json}
  params: {model: m, text: {format: {type: json_object}}}

each call and each result is an item:
  request:
    tools: [{name: weigh, parameters: {type: object}}]
    toolChoice: weigh
    messages:
      - {role: system, content: Be brief.}
      - role: assistant
        content: [Looking., {type: tool_call, name: weigh, call_id: a, arguments: '{"kg": 1.50}'}]
      - role: tool
        content:
          {type: tool_result, call_id: a, output: Jammed, is_error: true, content: {type: image, image_url: "https://127.0.0.1/a"}}
  wire:
    model: m
    store: false
    tool_choice: {type: function, name: weigh}
    tools: [{type: function, name: weigh, parameters: {type: object}, strict: false}]
    input:
      - {role: system, content: [{type: input_text, text: Be brief.}]}
      - {type: message, role: assistant, content: [{type: output_text, text: Looking., annotations: []}]}
      - {type: function_call, call_id: a, name: weigh, arguments: '{"kg": 1.50}'}
      - type: function_call_output
        call_id: a
        output:
          - {type: input_text, text: "Error: Jammed"}
          - {type: input_image, image_url: "https://127.0.0.1/a", detail: auto}

an item's id is not sent without its reasoning:
  request:
    messages:
      - role: assistant
        content: {type: tool_call, name: weigh, call_id: a, arguments: "{}", origin: {data: {id: fc1}}}
  wire: {model: m, store: false, input: [{type: function_call, call_id: a, name: weigh, arguments: "{}"}]}

files go under their real extension, as text or by address:
  request:
    messages:
      - role: user
        content:
          - {type: file, file_url: "data:application/pdf;base64,AAEC", name: folder/scan.bin}
          - {type: file, file_url: "data:text/csv;base64,YSxi", name: rows.csv}
          - {type: file, file_url: "https://127.0.0.1/a.pdf"}
  wire:
    model: m
    store: false
    input:
      - role: user
        content:
          - {type: input_file, filename: scan.pdf, file_data: "data:application/pdf;base64,AAEC"}
          - {type: input_text, text: "<file name=\"rows.csv\">\na,b\n</file>"}
          - {type: input_file, file_url: "https://127.0.0.1/a.pdf"}
