title: FewNERD
about: 66 fine types of name, in Wikipedia
suite: ie
terms: CC BY-SA 4.0
credit: Ding et al. 2021
obtain: >-
  Download supervised.zip from https://ningding97.github.io/fewnerd/ and unpack it
reader: conll
tasks: {ner: ner}
labels: fewnerd
sample: 3000
head: 2000
splits:
  test:
    documents: 37648
    user_files:
      - [test.txt]
  dev:
    user_files:
      - [dev.txt]
  train:
    user_files:
      - [train.txt]
