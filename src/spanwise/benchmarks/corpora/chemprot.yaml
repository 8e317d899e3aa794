title: ChemProt
about: Five kinds of relation between chemicals and proteins, in abstracts
suite: biore
terms: No licence stated
credit: Krallinger et al. 2017, BioCreative VI
reader: chemprot
tasks: {relations: chemprot}
splits:
  test:
    documents: 800
    folder: bionlproc/ZeroShotRE/32c6db62b177ee523a6a122bdefbf159443f53d9/data/raw/ChemProt/chemprot_test_gs
    files:
      chemprot_test_abstracts_gs.tsv: 9b7de664f0b4231d6e58992f091aa36bc577ca3f12f0565bc2d898af3982645b
      chemprot_test_entities_gs.tsv: 37a9addd54822a1fd8636cddca01dd9ddadc0776b76140271869bf9e02203d99
      chemprot_test_gold_standard.tsv: 3dc760bf88a0a9b3ef4b2374b97d67c89bb8f4309905729546bab10beccb236b
  dev:
    documents: 612
    folder: jedison-github/BioCreative-V5-text-mining-chemical-protein-interactions-ChemProt-/0041bd90bfd108b1495444efe123d6c0a156e474/data/chemprot_development
    files:
      chemprot_development_abstracts.tsv: 186a45a6b604d602c3fcf2a04fe6cc9b5f5d6dbe5542babfc685d56db1fd617d
      chemprot_development_entities.tsv: 7b75bd8e5397a72a29a387bb12f847487938b7469c84d04b289ccaa8009ec12a
      chemprot_development_gold_standard.tsv: 7fc258e29160c18807b12cb34e30fce6a4c26df835247febaafa21dc49e6ec60
  train:
    documents: 1020
    folder: jedison-github/BioCreative-V5-text-mining-chemical-protein-interactions-ChemProt-/0041bd90bfd108b1495444efe123d6c0a156e474/data/chemprot_training
    files:
      chemprot_training_abstracts.tsv: 2eef8782dc6c1474115ce5b780d6b4bc8f68d98e34fbf1619b9502fafc97685b
      chemprot_training_entities.tsv: ec01f954803d6854965b36b4c222001246b93b683a8fde4f4944132779161a7e
      chemprot_training_gold_standard.tsv: dc1333bf582ecf67ca1a1fe05c27bfaa03969a5ef3d70543d0c7a90e2dd9896e
