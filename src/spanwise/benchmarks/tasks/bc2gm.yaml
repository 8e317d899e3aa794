instruction: List the genes and gene products that the text names.
key: entities
fields:
  text:
    kind: mention
    description: The name or symbol of a gene, protein or RNA, or of a family or part of one.
    occurrences: all
scores:
  - {name: entities, match: span}
