title: D20b-14res
about: Sentiment triplets, with shared opinions, in restaurant reviews of 2014
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Xu et al. 2020; converted by Yan et al. 2021
reader: layouts
tasks: {triplet: sentiment-triplet, ae: ae, oe: oe, alsc: alsc, aoe: aoe, aesc: aesc, pair: pair}
labels: polarities
distractors: d17-14res
splits:
  test:
    documents: 492
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/14res
    files:
      test_convert.json: 65aa6d4b4a50f4800f3f90560865031af5e7713a811f1393164529b999065558
  train:
    documents: 1266
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/14res
    files:
      train_convert.json: 3ce41784d88343274ae4f9d443695cc4e02ad00f43a24be8077eeb76a25f062f
  dev:
    documents: 310
    in_prompts: false
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/14res
    files:
      dev_convert.json: e2d15beb00760cd2fe58fc9336bf6f66350b203a205d9135f81ec43863a2133c
