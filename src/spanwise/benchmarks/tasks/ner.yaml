instruction: Find every entity in the text, and give each its type.
wordings:
  - You are marking up a corpus for named entity recognition. List the entities that the text
    mentions, each with the one type that fits it best.
  - Which entities of the types below does the text mention? Name each, and say which type it is.
  - Read the text from left to right. Whenever you come to an entity of one of these types, copy its
    words and classify it.
  - Extract typed entity mentions. Leave out anything that fits none of the types.
fields:
  text: {kind: mention, description: The entity's name.}
  type: {kind: label}
scores:
  - {name: entities}
