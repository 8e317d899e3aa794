instruction: >-
  The text is the title and abstract of a biomedical article. Find each chemical and each disease
  or symptom that the article says the chemical induces. A chemical that treats a disease does not
  count. Give each pair once, however many names it has.
key: relations
fields:
  chemical: {kind: mention, type: Chemical, description: The name of the drug or other chemical.}
  disease: {kind: mention, type: Disease, description: The name of the disease or symptom.}
scores:
  - {name: relations, match: entity, repeats: once}
