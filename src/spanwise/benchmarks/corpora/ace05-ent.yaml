title: ACE05-Ent
about: Seven types of nested mention, in news and conversation
suite: ie
terms: Needs a licence from the LDC
credit: Walker et al. 2006
obtain: >-
  License https://catalog.ldc.upenn.edu/LDC2006T06 and convert it to MRC-NER, SpERT, OneIE or
  DyGIE++ JSON
reader: layouts
tasks: {ner: nested-ner}
labels: ace-entities
head: 1000
splits:
  test:
    documents: 1060
    user_files:
      - [mrc-ner.test, test.json, test.jsonl, test.jsonlines, test.oneie.json]
  dev:
    user_files:
      - [mrc-ner.dev, dev.json, dev.jsonl, dev.jsonlines, dev.oneie.json]
  train:
    user_files:
      - [mrc-ner.train, train.json, train.jsonl, train.jsonlines, train.oneie.json]
