instruction: Find each event, with the word that signals it and those who take part.
fields:
  trigger: mention
  type:
    kind: label
    labels:
      hire: {description: Someone is given a job., allows: [employer, employee]}
      travel: {description: Someone goes somewhere., allows: [traveller, destination]}
      rain: {allows: []}
  arguments:
    kind: group
    list: true
    fields:
      text: mention
      role: {kind: label, labels: [employer, employee, traveller, destination]}
scores:
  - {name: arguments, fields: [type, arguments.text, arguments.role]}
  - {name: triggers, fields: [trigger, type]}
