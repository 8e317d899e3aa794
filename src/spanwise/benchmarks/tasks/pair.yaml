instruction: The text comes from a review. Find each aspect together with each opinion that it gives of that aspect.
wordings:
  - You are marking up reviews for sentiment analysis. Link every aspect term in this one to its
    opinion terms, one record for each link.
  - What does the reviewer judge, and with which words?
  - First find each term that names something being reviewed. Then pair it with each term that
    passes a judgement on it.
  - Extract pairs of aspect term and opinion term from the review.
fields:
  aspect: {kind: mention, description: The feature or part of the product or service that is judged.}
  opinion: {kind: mention, description: "The words that judge it, without any that only add emphasis."}
scores:
  - {name: pairs}
