instruction: >-
  Find each relation that the document states or implies between two entities, as subject, relation
  and object. The two may be in different sentences.
wordings:
  - You are building a knowledge graph. Turn the facts of the whole document into triplets, using
    only the relations below.
  - Which pairs of entities, anywhere in the document, are linked by one of the relations below?
    Give each pair in the right order, with its relation.
  - First spot the entities in the document. Then, for every two that one of these relations
    connects, within a sentence or across several, report the subject, the relation and the object.
  - Extract document-level relation triplets. Leave out any fact that fits none of the relations.
fields:
  subject: {kind: mention, description: "The entity that the relation starts from, as it is first named."}
  relation: {kind: label}
  object: {kind: mention, description: "The entity that it points to, as it is first named."}
scores:
  - {name: triplets, repeats: once}
  - {name: by any mention, match: entity, repeats: once}
