relation:
  works for: {aliases: [Work_For], description: A person works for an organization.}
  lives in: {aliases: [Live_In], description: "A person lives in, or comes from, a place."}
  located in: {aliases: [Located_In], description: A place lies within another.}
  based in: {aliases: [OrgBased_In], description: An organization has its seat in a place.}
  kills: {aliases: [Kill], description: A person kills another.}
