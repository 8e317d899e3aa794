instruction: >-
  In the text, two drugs are each written as @DRUG$, or together as @DRUG-DRUG$ where their names
  overlap. Say which kind of interaction the text states between those two.
many: false
fields:
  relation:
    kind: label
    labels:
      mechanism:
        aliases: [DDI-mechanism]
        description: One changes how the body takes up or clears the other, as in "A doubles B's half-life".
      effect:
        aliases: [DDI-effect]
        description: Together they act otherwise than alone, as in "A deepens the sedation from B".
      advice:
        aliases: [DDI-advise, advise, DDI-advice]
        description: A warning or recommendation about the two, as in "avoid A while taking B".
      int:
        aliases: [DDI-int]
        description: They interact, and no more is said, as in "A is known to interact with B".
      none:
        aliases: [no relation, DDI-false, "false"]
        description: No interaction of these two is stated, as in "other options are A and B".
scores:
  - {name: relations, ignore: [none]}
  - {name: false alarms, metric: false_positive_rate, ignore: [none]}
  - {name: accuracy, metric: accuracy}
