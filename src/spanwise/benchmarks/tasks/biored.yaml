instruction: >-
  The text is the title and abstract of a biomedical article. Find each relation that it states
  between two genes, diseases, chemicals or variants. The order of the two does not matter. Give
  each pair once, however many names it has, with the most specific relation that fits.
key: relations
fields:
  entity1:
    kind: group
    fields:
      text: {kind: mention, type_from: entity_type}
      entity_type:
        kind: label
        labels:
          GeneOrGeneProduct: A gene, or an RNA or protein made from it.
          DiseaseOrPhenotypicFeature: A disease, symptom or abnormal trait.
          ChemicalEntity: A drug or other chemical.
          SequenceVariant: A mutation or polymorphism in DNA or protein.
  entity2:
    kind: group
    fields:
      text: {kind: mention, type_from: entity_type}
      entity_type:
        kind: label
        labels: [GeneOrGeneProduct, DiseaseOrPhenotypicFeature, ChemicalEntity, SequenceVariant]
  relation:
    kind: label
    labels:
      Association: They are related, and no other label fits.
      Positive_Correlation: One causes, raises or goes with more of the other.
      Negative_Correlation: One treats, prevents, inhibits or goes with less of the other.
      Bind: They attach to each other physically.
      Cotreatment: The two drugs are given together as one treatment.
      Comparison: The two drugs are compared with each other.
      Drug_Interaction: One drug changes the effect of the other.
      Conversion: One chemical is turned into the other.
unordered: [entity1, entity2]
scores:
  - {name: relations, match: entity, repeats: once}
