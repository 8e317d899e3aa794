title: CDR
about: Diseases that chemicals induce, in abstracts
suite: biore
terms: Public domain (NCBI); its authors ask to be cited
credit: Li et al. 2016, Database, baw068
reader: cdr
tasks: {relations: cdr}
splits:
  test:
    documents: 500
    folder: bionlproc/ZeroShotRE/32c6db62b177ee523a6a122bdefbf159443f53d9/data/raw/CDR/CDR.Corpus.v010516
    files:
      CDR_TestSet.PubTator.txt: a3c48d5f35bdfce20c2371778abedc9fd24d1da092207072e5181ad53c8d0e2f
  dev:
    documents: 500
    folder: bionlproc/ZeroShotRE/32c6db62b177ee523a6a122bdefbf159443f53d9/data/raw/CDR/CDR.Corpus.v010516
    files:
      CDR_DevelopmentSet.PubTator.txt: 9e18d8e700168887a7919e62f67ac2ce2357e3f409a48ee992906abdd80fe3e5
  train:
    documents: 500
    folder: bionlproc/ZeroShotRE/32c6db62b177ee523a6a122bdefbf159443f53d9/data/raw/CDR/CDR.Corpus.v010516
    files:
      CDR_TrainingSet.PubTator.txt: 7afcec134e3d4871e74b0398d92850d3c9ac94c0bdc780003f2d60184c012bd8
