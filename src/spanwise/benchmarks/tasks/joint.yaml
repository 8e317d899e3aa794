instruction: >-
  Find each event in the text, with the words that signal it, its type, and its arguments. Give each
  argument a role that the event's type allows.
wordings:
  - You are filling in event records. For every event that the text reports, give its trigger and
    type, and who and what takes part in it.
  - Which events of the types below does the text report, and which words fill the roles of each?
  - First spot the words that express an event, and classify it. Then go through the roles that its
    type allows, and copy the words that play each role, if any do.
  - Extract whole events, with trigger, type and arguments. Leave out roles that nothing fills.
fields:
  trigger: {kind: mention, description: The word or short phrase that most clearly expresses the event.}
  type: {kind: label}
  arguments:
    kind: group
    list: true
    fields:
      text: mention
      role: {kind: label}
scores:
  - {name: arguments, fields: [type, arguments.text, arguments.role]}
  - {name: triggers, fields: [trigger, type]}
