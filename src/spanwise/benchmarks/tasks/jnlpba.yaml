instruction: List the proteins, stretches of DNA and RNA, cell types and cell lines that the text names.
key: entities
fields:
  text:
    kind: mention
    description: The whole name, with its last noun, such as "gene" or "cells".
    occurrences: all
scores:
  - {name: entities, match: span}
