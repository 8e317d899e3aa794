instruction: >-
  The text is the title and abstract of a biomedical article. Find each gene and each disease that
  the article associates with that gene. Give each pair once, however many names it has.
key: relations
fields:
  gene: {kind: mention, type: Gene, description: The name or symbol of the gene or its protein.}
  disease: {kind: mention, type: Disease, description: The name of the disease.}
scores:
  - {name: relations, match: entity, repeats: once}
