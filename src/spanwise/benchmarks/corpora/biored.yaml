title: BioRED
about: Eight kinds of relation among genes, diseases, chemicals and variants, in abstracts
suite: biore
terms: Public domain (NCBI); its authors ask to be cited
credit: Luo et al. 2022, Briefings in Bioinformatics 23(5)
reader: biored
tasks: {relations: biored}
splits:
  test:
    documents: 100
    folder: bionlproc/ZeroShotRE/32c6db62b177ee523a6a122bdefbf159443f53d9/data/raw/BioRED
    files:
      Test.PubTator: 91d478f1e67d310f49d7797e3ea731c97ac1d8f6275245fde5b9dd12c4551c16
  dev:
    documents: 100
    folder: bionlproc/ZeroShotRE/32c6db62b177ee523a6a122bdefbf159443f53d9/data/raw/BioRED
    files:
      Dev.PubTator: 504f8c8be806606d519b6c360f3164ff89dbfa5610f603bafe662ab2605bca76
  train:
    documents: 400
    folder: yookontian/RE_on_BioRED/2b9a518e9ce72003beb3a2e755169d425ecdeaf5/data/BioRED
    files:
      Train.PubTator: 472cf3a38aa1732c08918e561a86a28d331b80ecddc7f77b3de02cc705181b81
