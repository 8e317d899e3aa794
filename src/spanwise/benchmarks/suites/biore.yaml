paper: >-
  A benchmark for end-to-end zero-shot biomedical relation extraction with LLMs: experiments with
  OpenAI models
benchmarks: [ade]
recipe:
  base: paper
  reply_mode: json
  shots: 0
  temperature: 0.7
  max_tokens: 4096
  corrections: 0
  attempts: 3
  repair: false
  verbatim: true
