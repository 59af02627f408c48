# Every way of writing a team that could change the bytes of its stored definition.
Name: office
supervisor:
  model: gpt-6-luna
  instructions: |
    Pass the work on.
    Say "merci" & <stop>, é.
agents:
  zeta: &clerk
    description: >-
      Pays
      bills
    model: gpt-6-luna
    tools: [pay]
    temperature: 0.50
    maxTokens: 200
  alpha:
    <<: *clerk
    mcp: files
tools:
  pay:
    command: [./pay, --api-key, made-up-1, --token=made-up-2, --author, ada, "https://me:made-up-3@127.0.0.1/x?key=made-up-4"]
    env: {BANK_TOKEN: made-up-5, DB_PASS: "${DB_PASS}", GIT_AUTHOR_NAME: Ada, SSH_AUTH_SOCK: agent.sock, RETRIES: 3}
    parameters: {type: object, properties: {usd: {type: number, minimum: 1.0}, memo: {default: null}}}
    approval: true
    timeout: 90s
mcp:
  files:
    url: http://127.0.0.1:9/mcp
    headers: {Authorization: Bearer made-up-6, X-Team: "${TEAM}"}
limits: {steps: 9}
