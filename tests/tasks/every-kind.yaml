instruction: Describe each prescription.
fields:
  drugs: {kind: mention, list: true, min_items: 1}
  route: {kind: label, labels: [oral, "by \"drip\"", 点滴], optional: true}
  days: {kind: number, integer: true, min: 1, max: 30}
  dose: {kind: number, optional: true}
  prescriber:
    kind: group
    optional: true
    fields: {name: mention}
  note: {kind: text, optional: true}
