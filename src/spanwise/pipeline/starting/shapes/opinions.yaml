# Say what to find, as you would to a colleague.
instruction: Find each thing that the writer judges, with the words that judge it.
# Each record has these fields. A mention is words of the text, which come back with their offsets.
fields:
  aspect: {kind: mention, description: The thing that is judged.}
  opinion: {kind: mention, description: The words that judge it.}
  sentiment: {kind: label, labels: [positive, neutral, negative]}
