title: D20b-15res
about: Sentiment triplets, with shared opinions, in restaurant reviews of 2015
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Xu et al. 2020; converted by Yan et al. 2021
reader: layouts
tasks: {triplet: sentiment-triplet, ae: ae, oe: oe, alsc: alsc, aoe: aoe, aesc: aesc, pair: pair}
labels: polarities
distractors: d17-15res
splits:
  test:
    documents: 322
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/15res
    files:
      test_convert.json: c9342db09b351dba4dc002f90eb2814aeeb284e5937ffe26a3e54d1795ffa6e4
  train:
    documents: 605
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/15res
    files:
      train_convert.json: c4f4d3217834aebc530a08c61f8ce4274b7605395fd33366473a3d4e5efd701a
  dev:
    documents: 148
    in_prompts: false
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/15res
    files:
      dev_convert.json: f5c4d76ddbc96e94d4f9284406c55c65e9def26ef516c17828bcccd1a1c1c08e
