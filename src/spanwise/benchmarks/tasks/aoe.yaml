instruction: The text comes from a review. For each aspect, find the opinions that it gives of that aspect.
wordings:
  - You are marking up reviews for sentiment analysis. Link each aspect term to its opinion terms.
  - With which words does the reviewer judge each of the aspects?
  - Read the review, then take the aspects one by one. Copy each term that passes a judgement on it.
  - Extract the opinion terms of each given aspect, and none that belong only to another.
given: {aspect: mention}
at_least_one: true
fields:
  opinion: {kind: mention, description: "The words that judge it, without any that only add emphasis."}
scores:
  - {name: opinions}
