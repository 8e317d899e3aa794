instruction: List the chemicals and drugs that the text names.
key: entities
fields:
  text:
    kind: mention
    description: A substance's name or abbreviation alone, without its dose or form.
    occurrences: all
scores:
  - {name: entities, match: span}
