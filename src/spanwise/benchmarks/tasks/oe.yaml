instruction: The text comes from a review. Find each opinion that it gives of some aspect.
wordings:
  - You are marking up reviews for sentiment analysis. List the opinion terms in this one.
  - With which words does the reviewer praise, fault or rate something?
  - Read the review from left to right, and copy each term that passes a judgement.
  - Extract the opinion terms of the review, without the things that they judge.
fields:
  opinion: {kind: mention, description: "The words that judge, without any that only add emphasis."}
scores:
  - {name: opinions}
