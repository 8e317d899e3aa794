instruction: >-
  In the text, @GENE$ stands for a gene and @DISEASE$ for a disease. Say whether the text relates
  that gene to that disease.
many: false
fields:
  relation:
    kind: label
    labels:
      yes: {aliases: [1], description: It reports a finding on whether the two are associated.}
      no: {aliases: [0], description: "The two are named, but the finding is not about this pair."}
scores:
  - {name: relations, ignore: [no]}
  - {name: false alarms, metric: false_positive_rate, ignore: [no]}
  - {name: accuracy, metric: accuracy}
