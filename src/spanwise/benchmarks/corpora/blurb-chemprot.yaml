title: ChemProt
about: The relation of a masked chemical and gene, in a sentence
suite: blurb
terms: No licence stated; a third party's copy of BLURB's files
credit: Krallinger et al. 2017
labels: blurb-chemprot
folders: [chemprot]
reader: masked
tasks: {pairs: blurb-chemprot, related: blurb-chemprot-related}
splits:
  test:
    documents: 15745
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/chemprot
    files:
      test.tsv: 6d56372be34d5131f43d07964acdd1dd91091b01a36f55c192a3366904a82c79
  dev:
    documents: 11268
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/chemprot
    files:
      dev.tsv: 79d7c9954790292585ee6356a12c31b8bd5868923c7138b88b1705da10f4d04d
  train:
    documents: 18035
    in_prompts: false
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/chemprot
    files:
      train.tsv: f588157d03dfe0972f5ac199b2e170ea342a793baf0b702ddecb7625cd3d26f5
