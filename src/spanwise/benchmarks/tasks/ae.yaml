instruction: The text comes from a review. Find each aspect that it comments on.
wordings:
  - You are marking up reviews for sentiment analysis. List the aspect terms in this one.
  - Which features of the product or service does the reviewer talk about?
  - Read the review from left to right, and copy each term that names something being reviewed.
  - Extract the aspect terms of the review, without the words that judge them.
fields:
  aspect: {kind: mention, description: The feature or part of the product or service that is judged.}
scores:
  - {name: aspects}
