title: D17-15res
about: Aspects and opinions, unpaired, in restaurant reviews of 2015
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Wang et al. 2017; converted by Yan et al. 2021
reader: layouts
tasks: {ae: ae, oe: oe, alsc: alsc, aesc: aesc}
labels: polarities-with-conflict
distractors: d17-15res
splits:
  test:
    documents: 685
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/wang/15res
    files:
      test_convert.json: ec5733d3fb446fdc82bb6e341b59e5e073e5ba58c4825026606f32fe75aa0ec4
  train:
    documents: 1052
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/wang/15res
    files:
      train_convert.json: 8e0733f1ed52f9ae39a7a418c3f4a4fa3b54be7c0ddc67d8ff21aa30783acc31
