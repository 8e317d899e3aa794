title: D19-15res
about: Opinions of each aspect, in restaurant reviews of 2015
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Fan et al. 2019; converted by Yan et al. 2021
reader: layouts
tasks: {aoe: aoe}
distractors: d17-15res
splits:
  test:
    documents: 325
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/fan/15res
    files:
      test_convert.json: 67ff4cbb29e0ea156926b14eb3c750139845785f2c6f5e6bc9787097e1a623b6
  train:
    documents: 754
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/fan/15res
    files:
      train_convert.json: 235d1bb1af7cda5ada54e5b7d150a5d972198aa27229aa211bd8c3b49a45a51e
