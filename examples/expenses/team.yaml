# agx agent run examples/expenses/team.yaml "File this lunch" --simulate \
#   --file examples/expenses/receipt.png --file examples/expenses/note.ogg
transcriber: gpt-transcribe
supervisor:
  model: gpt-6-luna
  fallback: [claude-haiku-5-5]
  instructions: >
    You handle expenses. Have the receipt read and the policy checked at the same time.
    If the expense is allowed, have it filed. Then tell the user the outcome.
agents:
  receipt_reader:
    description: Reads a receipt's photo
    model: gpt-6-luna
    output:
      type: object
      properties:
        merchant: {type: string}
        date: {type: string, format: date}
        total: {type: number, minimum: 0}
      required: [merchant, total]
  policy_checker:
    description: Says whether an expense is allowed
    model: claude-haiku-5-5
    instructions: Meals with a client are allowed up to $60. Alcohol is not.
  receipt_uploader:
    description: Files a receipt in the ledger
    model: claude-sonnet-5-5
    instructions: Upload the receipt, then give its number.
    tools: [upload]
tools:
  upload:
    description: Adds a receipt to the ledger
    parameters:
      type: object
      properties: {merchant: {type: string}, total: {type: number}}
      required: [merchant, total]
    command: [go, run, ./ledger]
    approval: true
limits: {steps: 30, usd: 0.50}
