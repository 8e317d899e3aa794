title: BIOSSES
about: The similarity of two sentences, from 0 to 4
suite: blurb
terms: No licence stated; a third party's copy of BLURB's files
credit: Soğancıoğlu, Öztürk and Özgür 2017
folders: [BIOSSES]
reader: biosses
tasks: {similarity: biosses}
splits:
  test:
    documents: 20
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/BIOSSES
    files:
      test.tsv: dd68d01d5cc0f73d6790a94b054fdb14b0cd443979f7fc42d1d98aba2cb6791b
  dev:
    documents: 16
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/BIOSSES
    files:
      dev.tsv: 15902014e1cf828aaf39ab83051063af3b4aec0f6e38edc3ea609299221d4735
  train:
    documents: 64
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/BIOSSES
    files:
      train.tsv: 19dfcb8d4f07636422cb4b945992131383bf0dfa87847012673abcfc026aa9e7
