title: BioASQ
about: Yes or no, from snippets of abstracts
suite: blurb
terms: Needs registration, under the NLM's terms
credit: Tsatsaronis et al. 2015; Nentidis et al. 2020
obtain: >-
  Register at http://participants-area.bioasq.org/datasets/ and download Task7BGoldenEnriched.zip,
  and for demonstrations BioASQ-training7b.zip
folders: [BioASQ]
reader: bioasq
tasks: {qa: bioasq}
splits:
  test:
    documents: 140
    user_files:
      - ["*_golden.json", "Task7BGoldenEnriched.zip", "test.tsv"]
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/indexing/BioASQ
    files:
      test_id.tsv: 735906f0c74bbe676f8a912da5ae3b0e1a9285223d732f8dee284e2daa45342e
  dev:
    documents: 75
    user_files:
      - ["train*7b.json", "BioASQ-training7b.zip", "dev.tsv"]
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/indexing/BioASQ
    files:
      dev_id.tsv: c1df0e306c8dac3812f0b1860a54c94ba1bb7067bd85d80ad00b06c66ed2d2ac
  train:
    documents: 670
    user_files:
      - ["train*7b.json", "BioASQ-training7b.zip", "train.tsv"]
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/indexing/BioASQ
    files:
      train_id.tsv: ab069d22866f26c673db19a04c65ed6fb7c62f3caea842374b36e1d16ae16f9a
