instruction: The text is an abstract without its conclusion. Answer each question from its findings.
given: {question: text}
many: false
fields:
  answer:
    kind: label
    labels:
      yes: The text supports it.
      no: The text speaks against it.
      maybe: Its findings are mixed, or do not settle it.
scores:
  - {name: answers, metric: accuracy}
