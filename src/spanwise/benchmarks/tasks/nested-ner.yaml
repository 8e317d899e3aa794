instruction: >-
  Find every entity mention in the text, and give each its type. One mention may lie inside another;
  list both.
wordings:
  - You are marking up a corpus for nested entity recognition. List the mentions in the text, the
    inner ones as well as the outer, each with the one type that fits it best.
  - Which entities of the types below does the text mention? Name each and say which type it is,
    even if it is part of a longer mention.
  - Read the text from left to right. Whenever you come to an entity of one of these types, copy its
    words and classify it. Then look for further entities within those words.
  - Extract typed entity mentions, which may overlap. Leave out anything that fits none of the types.
fields:
  text: {kind: mention, description: The whole mention.}
  type: {kind: label}
scores:
  - {name: entities}
