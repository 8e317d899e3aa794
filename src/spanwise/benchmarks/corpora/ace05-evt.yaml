title: ACE05-Evt
about: 33 types of event with 22 roles, in sentences
suite: ie
terms: Needs a licence from the LDC
credit: Walker et al. 2006; Wadden et al. 2019
obtain: >-
  License https://catalog.ldc.upenn.edu/LDC2006T06 and convert it with the scripts of DyGIE++,
  https://github.com/dwadden/dygiepp, or of TextEE
reader: layouts
tasks: {joint: joint, trigger: trigger, argument: argument}
labels: ace-events
head: 50
splits:
  test:
    documents: 832
    user_files:
      - [test.json, test.jsonl, test.oneie.json]
  dev:
    user_files:
      - [dev.json, dev.jsonl, dev.oneie.json]
  train:
    user_files:
      - [train.json, train.jsonl, train.oneie.json]
