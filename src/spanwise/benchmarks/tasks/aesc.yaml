instruction: The text comes from a review. Find each aspect that it comments on, and how the reviewer feels about it.
wordings:
  - You are marking up reviews for sentiment analysis. List the aspect terms in this one, each with
    its polarity.
  - Which features of the product or service does the reviewer talk about, and with what sentiment?
  - First copy each term that names something being reviewed. Then judge its sentiment by what is
    said of it.
  - Extract pairs of aspect term and polarity from the review.
fields:
  aspect: {kind: mention, description: The feature or part of the product or service that is judged.}
  polarity: {kind: label}
scores:
  - {name: pairs}
