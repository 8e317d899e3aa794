title: ACE04
about: Seven types of nested mention, in news
suite: ie
terms: Needs a licence from the LDC
credit: Doddington et al. 2004
obtain: >-
  License https://catalog.ldc.upenn.edu/LDC2005T09 and convert it to MRC-NER, SpERT, OneIE or
  DyGIE++ JSON
reader: layouts
tasks: {ner: nested-ner}
labels: ace-entities
splits:
  test:
    documents: 812
    user_files:
      - [mrc-ner.test, test.json, test.jsonl, test.jsonlines, test.oneie.json]
  dev:
    user_files:
      - [mrc-ner.dev, dev.json, dev.jsonl, dev.jsonlines, dev.oneie.json]
  train:
    user_files:
      - [mrc-ner.train, train.json, train.jsonl, train.jsonlines, train.oneie.json]
