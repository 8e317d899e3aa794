instruction: Answer the question from the abstract alone.
given: {question: text}
many: false
fields:
  answer: {kind: label, labels: [yes, no, maybe]}
scores:
  - {name: answers, metric: accuracy}
  - {name: classes, average: macro}
