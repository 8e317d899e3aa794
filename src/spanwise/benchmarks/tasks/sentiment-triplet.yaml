instruction: >-
  The text comes from a review. Find each aspect, each opinion that it gives of that aspect, and the
  sentiment of that opinion.
wordings:
  - You are marking up reviews for sentiment analysis. Link every aspect term in this one to its
    opinion terms, and give each link its polarity.
  - What does the reviewer judge, with which words, and with what sentiment?
  - First find each term that names something being reviewed. Then pair it with each term that
    passes a judgement on it, and classify that judgement.
  - Extract triplets of aspect term, opinion term and polarity from the review.
fields:
  aspect: {kind: mention, description: The feature or part of the product or service that is judged.}
  opinion: {kind: mention, description: "The words that judge it, without any that only add emphasis."}
  polarity: {kind: label}
scores:
  - {name: triplets}
