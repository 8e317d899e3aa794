title: D20a-14res
about: Sentiment triplets, in restaurant reviews of 2014
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Peng et al. 2020; converted by Yan et al. 2021
reader: layouts
tasks: {triplet: sentiment-triplet, ae: ae, oe: oe, alsc: alsc, aoe: aoe, aesc: aesc, pair: pair}
labels: polarities
distractors: d17-14res
splits:
  test:
    documents: 496
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/penga/14res
    files:
      test_convert.json: 71eea6ae86b224f5cb5cd17d5490f107711207c59477e2d1e584ea49a4231ff9
  train:
    documents: 1300
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/penga/14res
    files:
      train_convert.json: e2019336454b36e413b7a15cba813730968f036ed805024128bb1722cec0f036
