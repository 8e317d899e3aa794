instruction: Find each effect, its dose, its cost and when it was seen.
synonyms: names.csv
fields:
  effect: {kind: mention, vocabulary: terms.csv}
  dose: {kind: mention, value: quantity, optional: true}
  cost: {kind: mention, value: money, optional: true}
  period: {kind: mention, value: date, optional: true}
