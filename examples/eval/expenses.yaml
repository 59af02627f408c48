# agx eval examples/eval/expenses.yaml
team: ../expenses/team.yaml
tools: {upload: Filed as number 7.}
cases:
  - name: a lunch is filed
    prompt: File this lunch with a client
    files: [../expenses/receipt.png]
    expect: {calls: [upload], contains: "7"}
  - name: wine is not
    prompt: File a bottle of wine for $45
    expect: {calls: []}
