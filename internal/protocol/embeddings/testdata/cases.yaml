one input goes as a string, in the codec's format:
  codec: {DefaultFormat: base64}
  request: {input: a, dimensions: 2}
  path: /embeddings
  wire: {model: m, encoding_format: base64, dimensions: 2, input: a}
  params: {model: m, encoding_format: base64, dimensions: 2}

vectors come back in the order of the inputs:
  wire: {model: m, input: [a, b]}
  body:
    data: [{index: 1, embedding: [0.25, -2]}, {index: 0, embedding: [0.5, 0.001]}]
    usage: {prompt_tokens: 2, total_tokens: 2}
  embeddings: [[0.5, 0.001], [0.25, -2]]
  usage: {input_tokens: 2}

base64, no indexes, and only a total:
  body: {usage: {total_tokens: 7}, data: [{embedding: AACAPw==}, {index: null, embedding: AAAAwA==}]}
  embeddings: [[1], [-2]]
  usage: {input_tokens: 7}

base64 that is no whole number of floats:
  body: {data: [{embedding: AAEC}]}
  error: {kind: bad_reply}

an error within a 200:
  body: {error: {code: context_length_exceeded, message: Shorten it.}}
  error: {kind: context_length, message: Shorten it.}

a body that stops:
  body: '{"data":[{"embedding":[0.5,'
  error: {kind: cut_stream, retryable: true}
