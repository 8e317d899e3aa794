instruction: Find each relation that the text states between two entities, as subject, relation and object.
wordings:
  - You are building a knowledge graph. Turn the facts in the text into triplets, using only the
    relations below.
  - Which pairs of entities in the text are linked by one of the relations below? Give each pair in
    the right order, with its relation.
  - First spot the entities in the text. Then, for every two that one of these relations connects,
    report the subject, the relation and the object.
  - Extract relation triplets. Leave out any fact that fits none of the relations.
fields:
  subject: {kind: mention, description: The entity that the relation starts from.}
  relation: {kind: label}
  object: {kind: mention, description: The entity that it points to.}
scores:
  - {name: triplets, repeats: once}
