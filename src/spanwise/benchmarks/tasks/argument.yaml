instruction: For each event, find its arguments in the text, and give each a role that the event's type allows.
wordings:
  - You are filling in event records. For each event, list who and what takes part in it, by the
    roles of its type.
  - Which words of the text fill the roles of each event?
  - Take the events one by one. Go through the roles that its type allows, and copy the words that
    play each role, if any do.
  - Extract the arguments of the given events, with their roles. Leave out roles that nothing fills.
given:
  trigger: {kind: mention, description: The words that express the event.}
  type: {kind: label}
many: false
fields:
  arguments:
    kind: group
    list: true
    fields:
      text: mention
      role: {kind: label}
scores:
  - {name: arguments, fields: [arguments.text, arguments.role]}
