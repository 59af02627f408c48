# Copy this to ./agx.yaml, or name it with --config. Every key is optional.
model: gpt-6-luna
aliases:
  local: ollama:llama3:8b
  gpt-4o: gpt-6-luna
providers:
  ollama: {}
  claude:
    concurrent: 8
    idle_timeout: 2m
  gateway:
    type: openai-chat
    base_url: https://llm.example.com/v1
    api_key_env: GATEWAY_KEY
    headers:
      X-Team: billing
models:
  llama3:8b:
    context_window: 8192
    price: {input: 0.05, output: 0.08}
