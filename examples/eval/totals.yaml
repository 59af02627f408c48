# agx eval examples/eval/totals.yaml --model gpt-4o --model gpt-6-luna
model: gpt-4o
request:
  messages: [{role: system, content: Answer with the total only.}]
expect: {max_usd: 0.01}
cases:
  - {name: lunch, prompt: "Tea 3, pizza 9", expect: {contains: "12"}}
  - {name: refund, prompt: "Taxi 40, less a refund of 15", expect: {equals: "25"}}
  - name: no prices
    prompt: Tea and pizza
    expect: {judge: It says that there are no prices to add.}
