title: D20b-14lap
about: Sentiment triplets, with shared opinions, in laptop reviews of 2014
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Xu et al. 2020; converted by Yan et al. 2021
reader: layouts
tasks: {triplet: sentiment-triplet, ae: ae, oe: oe, alsc: alsc, aoe: aoe, aesc: aesc, pair: pair}
labels: polarities
distractors: d17-14lap
splits:
  test:
    documents: 328
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/14lap
    files:
      test_convert.json: a38ac60843484c88b58543c7acce3ebbc4d2ced96ded0175254550a1b239c530
  train:
    documents: 906
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/14lap
    files:
      train_convert.json: 1976365bbc2897f0d2c2da3b55b75a00ea7ee4e3315bd0bfdf1d27c22d965e5a
  dev:
    documents: 219
    in_prompts: false
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/14lap
    files:
      dev_convert.json: 5c3e795405550d539ead6b73f7c9505189993b24e2fff281c026a0fcb7c52827
