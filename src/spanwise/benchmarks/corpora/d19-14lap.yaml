title: D19-14lap
about: Opinions of each aspect, in laptop reviews of 2014
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Fan et al. 2019; converted by Yan et al. 2021
reader: layouts
tasks: {aoe: aoe}
distractors: d17-14lap
splits:
  test:
    documents: 344
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/fan/14lap
    files:
      test_convert.json: 0f1dbea081a414008b28ab78d4ba823014cdf1f3ce49a95b767a1101ee332aed
  train:
    documents: 1150
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/fan/14lap
    files:
      train_convert.json: d0dfc9e7880b1e7ce236f9ddb94183c02e676a3439e802c64b703e59312900c0
