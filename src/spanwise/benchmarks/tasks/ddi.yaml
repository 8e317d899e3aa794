instruction: >-
  The text comes from a drug label or a biomedical abstract. Find each pair of drugs that it says
  interact with each other. Leave out pairs whose interaction it denies.
key: relations
fields:
  entity1:
    kind: group
    fields:
      text: {kind: mention, type_from: entity_type}
      entity_type:
        kind: label
        labels:
          DRUG: The generic name of a medicine for people.
          BRAND: A trade name.
          GROUP: A class of drugs.
          DRUG_N: An active substance that is not approved for use in people.
  entity2:
    kind: group
    fields:
      text: {kind: mention, type_from: entity_type}
      entity_type: {kind: label, labels: [DRUG, BRAND, GROUP, DRUG_N]}
  relation:
    kind: label
    labels:
      MECHANISM: One changes how the other is absorbed, distributed, metabolised or cleared.
      EFFECT: Taking both has a clinical effect, or one changes the action of the other.
      ADVISE: The text recommends or warns about taking both.
      INT: The text says that they interact, and no more.
unordered: [entity1, entity2]
scores:
  - {name: relations, repeats: once}
  - {name: interaction test, repeats: once, where: {annotated: interactions}}
