name: linked-events
instruction: Find each drug and the adverse effect that the text says it caused.
fields:
  drug: {kind: mention, vocabulary: terms.tsv}
  effect: {kind: mention, vocabulary: terms.tsv, description: "The harm alone, without the drug's name."}
examples:
  - text: She developed a rash on amoxicillin.
    records: [{drug: amoxicillin, effect: rash}]
  - text: His blood pressure is well controlled, and he feels fine.
    records: []
  - text: Codeine left him with constipation and drowsiness.
    records: [{drug: Codeine, effect: constipation}, {drug: Codeine, effect: drowsiness}]
