title: D20a-15res
about: Sentiment triplets, in restaurant reviews of 2015
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Peng et al. 2020; converted by Yan et al. 2021
reader: layouts
tasks: {triplet: sentiment-triplet, ae: ae, oe: oe, alsc: alsc, aoe: aoe, aesc: aesc, pair: pair}
labels: polarities
distractors: d17-15res
splits:
  test:
    documents: 318
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/penga/15res
    files:
      test_convert.json: 7fb7a63aae9420ef94ba1a2892ac202d22b8faa17214d097e161118a1a6e05fe
  train:
    documents: 593
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/penga/15res
    files:
      train_convert.json: ad966657adc743b9481cfaa6b1bc842f9ad86247825004607e4a4b80ba27a4d4
