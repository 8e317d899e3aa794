title: DocRED
about: 96 relations in Wikipedia articles; its dev set is scored, as its test set's labels are secret
suite: ie
terms: MIT
credit: Yao et al. 2019
obtain: >-
  Download dev.json and train_annotated.json by the link in data/README.md of
  https://github.com/thunlp/DocRED
reader: layouts
tasks: {triplet: document-triplet, rc: rc}
labels: docred
shots: 1
symmetric: [spouse, sibling, sister city]
splits:
  test:
    user_files:
      - [dev.json]
  train:
    user_files:
      - [train_annotated.json]
