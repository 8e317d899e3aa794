instruction: >-
  The text is one sentence of a biomedical abstract, and the context is its paragraph. Find each
  set of drugs that the sentence says were given together as one treatment. Drugs that are only
  compared with each other are no combination. Use the paragraph to judge how well it worked.
key: relations
fields:
  drugs:
    kind: mention
    list: true
    min_items: 2
    description: Every drug of the combination, by its name in the sentence.
  relation:
    kind: label
    labels:
      positive combination: The passage reports that the drugs did good together.
      non-positive combination: The passage reports harm or no benefit, or does not say.
scores:
  - {name: positive combination, ignore: [non-positive combination], repeats: once}
  - {name: any combination, fields: [drugs], repeats: once}
