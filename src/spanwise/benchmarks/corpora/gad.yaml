title: GAD
about: Whether a sentence reports on the association of a masked gene and disease
suite: blurb
terms: No licence stated; a third party's copy of BLURB's files
credit: Becker et al. 2004; Bravo et al. 2015; prepared by Lee et al. 2020
folders: [GAD]
reader: masked
tasks: {pairs: gad}
splits:
  test:
    documents: 534
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/GAD
    files:
      test.tsv: 68fe2b2bddefac2cd5d35b4bc8a13bceee95ee9a582a623632981e893cdb512e
  dev:
    documents: 535
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/GAD
    files:
      dev.tsv: ede2bebdf5fa6094a493801f447bb7827ab0e5511fa0c399234e9e77a96d7159
  train:
    documents: 4261
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/GAD
    files:
      train.tsv: 8c57f5f28a843cd64bcd939c62842cf685552315e7a78069be7d1ceff47bb663
