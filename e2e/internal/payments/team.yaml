name: payments
supervisor: {model: gpt-6-luna, instructions: Have the clerk pay. Be brief., max_tokens: 100}
agents:
  clerk:
    description: Pays an invoice
    model: claude-haiku-5-5
    instructions: Pay the deposit, and then the balance. Be brief.
    max_tokens: 100
    tools: [look_up, pay]
tools:
  look_up:
    description: Finds an invoice
    command: [sh, tool.sh, look_up]
    repeatable: true
  pay:
    description: Pays a part of an invoice
    parameters: {type: object, properties: {part: {type: string}}, required: [part]}
    command: [sh, tool.sh, pay]
    approval: true
