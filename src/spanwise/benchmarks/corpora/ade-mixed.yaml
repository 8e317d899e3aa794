title: ADE, mixed
about: Drugs and their adverse effects, in sentences of which four in five report none
suite: biore
terms: No licence stated; its authors ask to be cited
credit: Gurulingappa et al. 2012, Journal of Biomedical Informatics 45(5)
reader: ade_mixed
tasks: {relations: ade}
source_key: pmids
splits:
  test:
    documents: 3946
    files: &files
      bionlproc/ZeroShotRE/32c6db62b177ee523a6a122bdefbf159443f53d9/data/raw/ADE/DRUG-AE.rel: 542cdc483ccc94927762eaf2c9a8ecac49a6c10037dda2895be6a6e20160f75a
      trunghlt/AdverseDrugReaction/2851af96e26050cf551a2e1f716ff861f7b1059b/ADE-Corpus-V2/ADE-NEG.txt: 8f506c159042ce354fbf26981dc39971dde8f09b1158d94106eab1e516e53fcf
  train:
    documents: 16950
    files: *files
