title: D17-14res
about: Aspects and opinions, unpaired, in restaurant reviews of 2014
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Wang et al. 2017; converted by Yan et al. 2021
reader: layouts
tasks: {ae: ae, oe: oe, alsc: alsc, aesc: aesc}
labels: polarities-with-conflict
distractors: d17-14res
splits:
  test:
    documents: 800
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/wang/14res
    files:
      test_convert.json: 83c8e3f5e3435269dbcc6147bfe564b2c0427677a32323fb465c4fc38cb7faa3
  train:
    documents: 2436
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/wang/14res
    files:
      train_convert.json: 45f43c3760726aec2f48cdced11396450291863844f6f17cc0dd2ebdc7b8b412
