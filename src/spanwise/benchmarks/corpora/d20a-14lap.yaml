title: D20a-14lap
about: Sentiment triplets, in laptop reviews of 2014
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Peng et al. 2020; converted by Yan et al. 2021
reader: layouts
tasks: {triplet: sentiment-triplet, ae: ae, oe: oe, alsc: alsc, aoe: aoe, aesc: aesc, pair: pair}
labels: polarities
distractors: d17-14lap
splits:
  test:
    documents: 339
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/penga/14lap
    files:
      test_convert.json: 989773abf20eb8d27a44e7741b0a382bc4c87c9b930edf3b6baf43f4b1b63f8b
  train:
    documents: 920
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/penga/14lap
    files:
      train_convert.json: 74c961791aecf5cd501c3ab44546c2578fbccf12bacd67fe1c7e8638f242f88e
