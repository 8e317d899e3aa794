instruction: List the diseases, disorders and symptoms that the text names.
key: entities
fields:
  text:
    kind: mention
    description: A condition's whole name, or its abbreviation.
    occurrences: all
scores:
  - {name: entities, match: span}
