title: D20b-16res
about: Sentiment triplets, with shared opinions, in restaurant reviews of 2016
suite: ie
terms: No licence stated; from the SemEval tasks
credit: Xu et al. 2020; converted by Yan et al. 2021
reader: layouts
tasks: {triplet: sentiment-triplet, ae: ae, oe: oe, alsc: alsc, aoe: aoe, aesc: aesc, pair: pair}
labels: polarities
distractors: d17-15res
splits:
  test:
    documents: 326
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/16res
    files:
      test_convert.json: 058da35a5869616e9b8c75177886acd27916e5140d027a49036c76d51b9f8675
  train:
    documents: 857
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/16res
    files:
      train_convert.json: 6267dee46b124af1ac9178174f3fb35795e37ef969cdde292845a0221a412a69
  dev:
    documents: 210
    in_prompts: false
    folder: yhcc/BARTABSA/13168eaaa0c22a4fe9dc18db5c743ea340edaa95/data/pengb/16res
    files:
      dev_convert.json: e9b21eef3c64697e38d22121b5765ac780b4e7b4175b2b47416dda747cf04abf
