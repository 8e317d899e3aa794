instruction: Find each drug, its dose and its start.
fields:
  drug: {kind: mention, vocabulary: terms.csv, min_score: 0.7}
  dose: {kind: mention, value: quantity}
  start: {kind: mention, value: date, date_order: dmy, locale: en}
