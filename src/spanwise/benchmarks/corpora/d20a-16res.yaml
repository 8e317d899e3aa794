title: D20a-16res
about: Sentiment triplets, in restaurant reviews of 2016
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Peng et al. 2020; converted by Yan et al. 2021
reader: layouts
tasks: {triplet: sentiment-triplet, ae: ae, oe: oe, alsc: alsc, aoe: aoe, aesc: aesc, pair: pair}
labels: polarities
distractors: d17-15res
splits:
  test:
    documents: 320
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/penga/16res
    files:
      test_convert.json: 0065f33faf15b109a01300afd9f9efe97012c1c2df1ec145ffe8521c42c0d4b4
  train:
    documents: 842
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/penga/16res
    files:
      train_convert.json: a4283c400fb843ec34d1d45695e554dbc2904e5a6c613274413c324d48e1541f
