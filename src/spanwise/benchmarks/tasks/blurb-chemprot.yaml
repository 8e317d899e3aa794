instruction: >-
  In the text, @CHEMICAL$ stands for a chemical and @GENE$ for a gene or protein; @CHEM-GENE$ stands
  for both, where their names overlap. Say what the text states that chemical to be to that protein.
many: false
fields:
  relation:
    kind: label
    labels:
      none: {aliases: [no relation, "false"], description: The text states none of these about this pair.}
scores:
  - {name: relations, ignore: [none]}
  - {name: false alarms, metric: false_positive_rate, ignore: [none]}
  - {name: accuracy, metric: accuracy}
