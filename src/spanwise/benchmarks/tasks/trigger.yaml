instruction: Find each event in the text. Give the words that signal it, and its type.
wordings:
  - You are marking up a corpus for event detection. List the triggers in the text, each with the
    one event type that fits it best.
  - Which events of the types below does the text report, and which words show each of them?
  - Read the text from left to right. Whenever a word says that one of these events happens, copy it
    and classify the event.
  - Extract typed event triggers. Leave out any event that fits none of the types.
fields:
  trigger: {kind: mention, description: The word or short phrase that most clearly expresses the event.}
  type: {kind: label}
scores:
  - {name: triggers}
