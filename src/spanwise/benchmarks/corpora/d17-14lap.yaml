title: D17-14lap
about: Aspects and opinions, unpaired, in laptop reviews of 2014
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Wang et al. 2017; converted by Yan et al. 2021
reader: layouts
tasks: {ae: ae, oe: oe, alsc: alsc, aesc: aesc}
labels: polarities-with-conflict
distractors: d17-14lap
splits:
  test:
    documents: 800
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/wang/14lap
    files:
      test_convert.json: 03a340f4d0a686e92b905e85215c058de7eab639765a98b2a4081a5bac1c7e6b
  train:
    documents: 2439
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/wang/14lap
    files:
      train_convert.json: 33a70db8a1aebf065171891d27dd419f199f9a226f5f90f751db7ae708ffaecb
