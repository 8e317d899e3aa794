title: D19-14res
about: Opinions of each aspect, in restaurant reviews of 2014
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Fan et al. 2019; converted by Yan et al. 2021
reader: layouts
tasks: {aoe: aoe}
distractors: d17-14res
splits:
  test:
    documents: 500
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/fan/14res
    files:
      test_convert.json: bc81a6a69263c506399286cb9143c7e8f90be5da30041d828a73c511dc11da97
  train:
    documents: 1625
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/fan/14res
    files:
      train_convert.json: cd753f31493dd04f0052da0b7a20c72275e36f64257e7f34db9b24066834dce0
