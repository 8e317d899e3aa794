title: EBM PICO
about: Participants, interventions and outcomes, in abstracts of trials
suite: blurb
terms: No licence stated; a third party's copy of BLURB's files
credit: Nye et al. 2018
folders: [ebmnlp]
reader: pico
tasks: {pico: ebm-pico}
splits:
  test:
    documents: 191
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/ebmnlp
    files:
      test.tsv: 60f676f1664ad491a6378b1029c7dd1371c461912322fc6382cec8d6784dd508
  dev:
    documents: 960
    folder: hieunguyen7337/KeBioLM/feae844bfe14dc2371073774983fcbea5af22c68/data/ebmnlp
    files:
      dev.tsv: 700c7bf7642fcfde8cfe52605e1ead8f8ffa5d4f6b09b5e96ef62744e604a8d4
