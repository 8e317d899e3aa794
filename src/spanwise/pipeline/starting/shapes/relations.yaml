# Say what to find, as you would to a colleague.
instruction: Find each chemical and the disease that the text says it causes.
# Each record has these fields. A mention is words of the text, which come back with their offsets.
fields:
  chemical:
    kind: mention
    # To give it an id, name a vocabulary, such as MeSH or a table with the columns id and name:
    # vocabulary: chemicals.tsv
  disease:
    kind: mention
    # vocabulary: diseases.tsv
  # If there are several kinds of relation, add a label:
  # relation: {kind: label, labels: [causes, treats]}
