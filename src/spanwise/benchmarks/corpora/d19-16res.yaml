title: D19-16res
about: Opinions of each aspect, in restaurant reviews of 2016
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Fan et al. 2019; converted by Yan et al. 2021
reader: layouts
tasks: {aoe: aoe}
distractors: d17-15res
splits:
  test:
    documents: 328
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/fan/16res
    files:
      test_convert.json: a63028b17c8fb6bd5ac6a0b4e08d2a2fcb34ca32dfdec93e47aa0b81fb8c3bcd
  train:
    documents: 1079
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/fan/16res
    files:
      train_convert.json: a46882d750dbcef511487ea912b4651498d98deabbc4622de16263b7086a23dc
