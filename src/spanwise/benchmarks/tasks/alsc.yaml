instruction: The text comes from a review. For each aspect, say how the reviewer feels about it.
wordings:
  - You are marking up reviews for sentiment analysis. Give each aspect term its polarity.
  - What is the reviewer's sentiment towards each of the aspects?
  - Read the review, then take the aspects one by one. Judge each by what is said of it, not by the
    tone of the whole.
  - Classify the sentiment of each given aspect.
given: {aspect: mention}
many: false
fields:
  polarity: {kind: label}
scores:
  - {name: polarities}
  - {name: accuracy, metric: accuracy}
