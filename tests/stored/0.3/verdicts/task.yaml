instruction: Find each place.
fields:
  name: {kind: mention, vocabulary: terms.csv}
