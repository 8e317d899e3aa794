instruction: >-
  The text is the title and abstract of a biomedical article. Find each statement that a chemical
  acts on a gene or protein, or is acted on by it, in one of the ways listed.
key: relations
fields:
  chemical: {kind: mention, type: CHEMICAL, description: The name of the compound or drug.}
  gene: {kind: mention, type: GENE, description: The name of the gene or protein.}
  relation:
    kind: label
    labels:
      CPR:3: The chemical activates the gene or protein, or raises its level.
      CPR:4: The chemical inhibits the gene or protein, or lowers its level.
      CPR:5: The chemical is an agonist of the receptor.
      CPR:6: The chemical is an antagonist of the receptor.
      CPR:9: The chemical is a substrate or a product of the enzyme or transporter.
scores:
  - {name: relations, repeats: once}
