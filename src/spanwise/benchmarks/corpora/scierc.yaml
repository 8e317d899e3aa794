title: SciERC
about: Six types of entity and seven relations, in sentences of AI abstracts
suite: ie
terms: No licence stated
credit: Luan et al. 2018
reader: layouts
tasks: {triplet: triplet, rc: rc, ner: nested-ner}
labels: scierc
splits:
  test:
    documents: 551
    folder: JerryHao2001/thesis-tanl/79612fe4a2cfbd5a53b928c5224b7742a7a1515d/data/scierc
    files:
      test.json: 82aaf0bf709c4da8bcaf28463e18fc6671eb7fe739f7312226dc18f3efff9989
  train:
    documents: 1861
    folder: JerryHao2001/thesis-tanl/79612fe4a2cfbd5a53b928c5224b7742a7a1515d/data/scierc
    files:
      train.json: a1e656c4de5d5552c1fba0e5416ad10541e711e0723cec71ffa11179aa33060d
