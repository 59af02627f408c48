name: payments
supervisor: {model: gpt-6-luna, instructions: Have the clerk pay.}
agents:
  clerk:
    description: Pays an invoice
    model: claude-haiku-5-5
    tools: [look_up, pay]
tools:
  look_up:
    description: Finds an invoice
    command: [sh, tool.sh, look_up]
    repeatable: true
  pay:
    description: Pays an invoice
    command: [sh, tool.sh, pay]
    approval: true
