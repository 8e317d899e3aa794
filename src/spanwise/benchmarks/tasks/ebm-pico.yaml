instruction: >-
  The text is the abstract of a clinical trial. Find the phrases that say who took part, what they
  were given, and what was measured.
key: phrases
fields:
  text: {kind: mention, occurrences: all}
  type:
    kind: label
    labels:
      participants: {aliases: [PAR], description: "Who was studied: their number, age, sex and condition."}
      intervention: {aliases: [INT], description: "A treatment that was tested, or its control."}
      outcome: {aliases: [OUT], description: Something that was measured to judge the treatment.}
scores:
  - {name: words, average: macro, unit: word, match: span}
  - {name: weighted, average: macro, unit: occurrence, match: span}
