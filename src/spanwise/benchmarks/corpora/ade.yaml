title: ADE
about: Drugs and their adverse effects, in sentences of case reports
suite: biore
terms: No licence stated; its authors ask to be cited
credit: Gurulingappa et al. 2012, Journal of Biomedical Informatics 45(5)
reader: ade
tasks: {relations: ade}
source_key: pmids
dev_within_test: true
splits:
  test:
    documents: 4271
    folder: bionlproc/ZeroShotRE/32c6db62b177ee523a6a122bdefbf159443f53d9/data/raw/ADE
    files:
      DRUG-AE.rel: 542cdc483ccc94927762eaf2c9a8ecac49a6c10037dda2895be6a6e20160f75a
  dev:
    documents: 824
    folder: bionlproc/ZeroShotRE/32c6db62b177ee523a6a122bdefbf159443f53d9/data/raw/ADE
    files:
      DRUG-AE.rel: 542cdc483ccc94927762eaf2c9a8ecac49a6c10037dda2895be6a6e20160f75a
