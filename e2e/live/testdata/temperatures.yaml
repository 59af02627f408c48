request: {maxTokens: 16}
models:
  - {name: cold, model: SmolLM2-135M-Instruct, request: {temperature: 0}}
  - {name: hot, model: SmolLM2-135M-Instruct, request: {temperature: 2}}
repeat: 3
cases: capitals.csv
