title: DDI
about: The interaction of two masked drugs, in a sentence
suite: blurb
terms: CC BY-NC 4.0, so no commercial use; a third party's copy of BLURB's files
credit: Herrero-Zazo et al. 2013
folders: [DDI]
reader: masked
tasks: {pairs: blurb-ddi}
splits:
  test:
    documents: 5716
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/DDI
    files:
      test.tsv: e0f34a1172c5bf0a0981343d847a858efc105871b4537fe30488e03cda242330
  dev:
    documents: 2496
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/DDI
    files:
      dev.tsv: a6a78c7bc37e959ab0ca7650d55ce62b011a796f2d7e4442c0236a0c1bd27f37
  train:
    documents: 25296
    in_prompts: false
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/DDI
    files:
      train.tsv: 4d7ca5a7a991acccc31a39a3d637b779259c3ae40a12bebdf46cfeff7b15931b
