instruction: The text is made of passages from abstracts. Answer each question from them.
given: {question: text}
many: false
fields:
  answer:
    kind: label
    labels:
      yes: The text supports it.
      no: The text speaks against it.
scores:
  - {name: answers, metric: accuracy}
