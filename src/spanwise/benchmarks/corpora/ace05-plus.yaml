title: ACE05+
about: ACE05-Evt with pronouns, and triggers of several words
suite: ie
terms: Needs a licence from the LDC
credit: Walker et al. 2006; Lin et al. 2020
obtain: >-
  License https://catalog.ldc.upenn.edu/LDC2006T06 and convert it with the scripts of OneIE,
  https://blender.cs.illinois.edu/software/oneie/
reader: layouts
tasks: {joint: joint, trigger: trigger, argument: argument}
labels: ace-events
splits:
  test:
    user_files:
      - [test.oneie.json, test.json, test.jsonl]
  dev:
    user_files:
      - [dev.oneie.json, dev.json, dev.jsonl]
  train:
    user_files:
      - [train.oneie.json, train.json, train.jsonl]
