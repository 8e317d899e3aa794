instruction: >-
  The text comes from a medical case report. Find each drug and each adverse effect that the text
  says the drug caused. Give one record for each such pair.
key: relations
fields:
  drug: {kind: mention, description: The drug's name alone.}
  ade: {kind: mention, description: "The adverse effect: the symptom or disorder that followed."}
scores:
  - {name: relations, repeats: once}
