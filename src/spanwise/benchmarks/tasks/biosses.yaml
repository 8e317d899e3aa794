instruction: Rate how close in meaning each sentence is to the text.
given: {sentence: text}
many: false
fields:
  similarity:
    kind: number
    min: 0
    max: 4
    description: >-
      0 if their subjects are unrelated; 1 if only the subject is shared; 2 if some of what they say
      is too; 3 if they say much the same, but one has a point that matters and the other lacks; 4
      if they say the same.
scores:
  - {name: similarity, metric: pearson}
