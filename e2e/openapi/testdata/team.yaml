name: desk
agents:
  clerk: {model: gpt-6-luna, instructions: File the expense., tools: [file]}
tools:
  file:
    parameters: {type: object, properties: {total: {type: number}}, required: [total]}
    command: [cat]
    approval: true
