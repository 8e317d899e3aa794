title: HoC
about: The hallmarks of cancer that an abstract gives evidence on
suite: blurb
terms: GPL-3.0; a third party's copy of BLURB's files
credit: Baker et al. 2016
folders: [HoC]
reader: hoc
tasks: {labels: hoc}
splits:
  test:
    documents: 371
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/HoC
    files:
      test.tsv: 2e9ffe24c756b126efa2d351a9572ebb671a3473658bc0766d02ec80b9129d48
  dev:
    documents: 186
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/HoC
    files:
      dev.tsv: c0bae75eab5940db8afd3ac620d391661c826fa1428e38d258c9e730f4358b99
  train:
    documents: 1295
    in_prompts: false
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/HoC
    files:
      train.tsv: 48352fe9828a63254c9302d5c9a13abe0167a5016dd1143e7f7e47c0348c9a81
