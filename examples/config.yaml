task: adverse-events.yaml
model: python:wordlist:finder
vocabulary:
  drug: terms.tsv
  effect: terms.tsv
