instruction: Say how the subject of each pair is related to its object.
given: {subject: mention, object: mention}
many: false
fields:
  relation:
    kind: label
    labels:
      owns: The subject has the object.
      married: {symmetric: true}
      none: The text states no relation.
scores:
  - {name: relations, ignore: [none]}
