title: FewNERD stand-in
about: A third party's re-split of FewNERD's text, with 36 of its types. Not comparable with FewNERD
suite: ie
terms: CC BY-SA 4.0
credit: Ding et al. 2021
reader: conll
tasks: {ner: ner}
labels: fewnerd-standin
sample: 3000
splits:
  test:
    documents: 13012
    folder: antonioloison/structshot/e5549d081eee8bc7d452074228e038135aa86f5f/data/fewnerd
    files:
      test.txt: fa426070828fdadfb70bbd1647ed3c96931bf225760ecc2cf580428cb847f80d
  dev:
    documents: 11710
    folder: antonioloison/structshot/e5549d081eee8bc7d452074228e038135aa86f5f/data/fewnerd
    files:
      dev.txt: 79c5e0f708ea4fd8ca70caed0504c7b49e02f82f9c2dd5ebb4a5f701f6681767
