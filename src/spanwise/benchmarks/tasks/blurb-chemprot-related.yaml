instruction: >-
  In the text, @CHEMICAL$ stands for a chemical and @GENE$ for a gene or protein; @CHEM-GENE$ stands
  for both, where their names overlap. Say what the text states that chemical to be to that protein.
many: false
fields:
  relation: {kind: label}
scores:
  - {name: relations}
