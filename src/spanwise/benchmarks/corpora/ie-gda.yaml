title: GDA
about: GDA as document-level triplets, with every pair of a gene and a disease
suite: ie
terms: AGPL 3.0
credit: Wu et al. 2019, RECOMB
reader: concept_pairs
tasks: {triplet: document-triplet, rc: rc}
labels: ie-gda
shots: 1
splits:
  test:
    documents: 1000
    folder: bionlproc/ZeroShotRE/32c6db62b177ee523a6a122bdefbf159443f53d9/data/raw/GDA/testing_data
    files:
      abstracts.txt: 3a66152b0e2b30f611c97b942dcf0cda19e1a2e73fc49aad0c2e9a5b8a0f6951
      anns.txt: 064fcacd73ccbbc90aac2818b988b3cd071a662f96f6a75d715625c02aca7067
      labels.csv: d7830cea01a45c5974da3b14709ce915967a91de7dc92ab9623ded71755aafd4
