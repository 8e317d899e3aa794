instruction: >-
  The text comes from a medical case report. Find each drug and each adverse effect that the text
  says the drug caused. Give one record for each such pair.
key: relations
fields:
  drug: {kind: mention, description: "The name of the drug that did the harm, and no other words."}
  ade:
    kind: mention
    description: >-
      The adverse effect: a short name of a symptom or disorder, usually one to three words. Leave
      out the drug's name and the rest of the sentence.
scores:
  - {name: relations, repeats: once}
