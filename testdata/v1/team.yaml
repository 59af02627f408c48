name: ledger
supervisor: {model: gpt-6-luna, instructions: Have the expense filed.}
agents:
  clerk: {description: Files an expense, model: claude-haiku-5-5, tools: [file]}
tools:
  file:
    parameters: {type: object, properties: {total: {type: number}}, required: [total]}
    command: [tee, -a, ledger]
    approval: true
limits: {steps: 20}
