instruction: For each pair, say which relation the text states from its subject to its object.
wordings:
  - You are checking candidate facts for a knowledge graph. Label each pair of entities with the
    relation that the text supports.
  - How is the subject of each pair related to its object, according to the text?
  - Read the text, then take the pairs one by one. Choose the relation that leads from the subject
    to the object, minding their order.
  - Classify the relation of each subject and object.
given: {subject: mention, object: mention}
at_least_one: true
fields:
  relation:
    kind: label
    description: '"no relation" if none holds in this direction. If several hold, give a record for each.'
    labels: [no relation]
scores:
  - {name: relations, ignore: [no relation], repeats: once}
