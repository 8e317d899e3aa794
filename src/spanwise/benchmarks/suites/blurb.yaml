paper: An extensive benchmark study on biomedical text generation and mining with ChatGPT
recipe:
  base: paper
  reply_mode: text
  shots: 0
  withheld: [maybe]
  corrections: 3
  repair: false
  verbatim: true
varied: [definitions, one_per_label]

# From the paper's Tables 2 and 4 to 6.
systems:
  ChatGPT:
  PubMed BERT: Trained on each dataset, as are BioLinkBERT-Base and BioLinkBERT-Large.
  Link Base:
  Link Large:
decimals: 2
baseline: true
rows:
  - benchmark: bc5-chem
    group: Entities
    published: [60.30, 93.33, 93.75, 94.04]
    precision: [50]
    recall: [76]
    sizes: {train: 5203, dev: 5347, test: 5385}
  - benchmark: bc5-disease
    group: Entities
    published: [51.77, 85.62, 86.10, 86.39]
    precision: [46]
    recall: [59]
    sizes: {train: 4182, dev: 4244, test: 4424}
  - benchmark: ncbi-disease
    group: Entities
    published: [50.49, 87.82, 88.18, 88.76]
    precision: [50]
    recall: [51]
    sizes: {train: 5134, dev: 787, test: 960}
  - benchmark: bc2gm
    group: Entities
    published: [37.54, 84.52, 84.90, 85.18]
    precision: [32]
    recall: [46]
    sizes: {train: 15197, dev: 3061, test: 6325}
  - benchmark: jnlpba
    group: Entities
    published: [41.25, 80.06, 79.03, 80.06]
    precision: [33]
    recall: [55]
    sizes: {train: 46750, dev: 4551, test: 8662}
  - benchmark: ebm-pico
    group: PICO
    published: [55.59, 73.38, 73.97, 74.19]
    sizes: {train: 339167, dev: 85321, test: 16364}
    caveat: ChatGPT's figure is of the occurrence-weighted variant, on the next line.
  - benchmark: ebm-pico
    title: "  weighted"
    score: weighted
    published: [55.59, null, null, null]
    labels:
      participants: [4050, 73.78, 49.95, 59.57]
      intervention: [3102, 57.76, 65.96, 61.59]
      outcome: [7033, 48.64, 42.92, 45.60]
    averaged: false
  - benchmark: blurb-chemprot
    group: Relations
    published: [34.16, 77.24, 77.57, 79.98]
    sizes: {train: 18035, dev: 11268, test: 15745}
    caveat: ChatGPT scored 48.64 with one example of each class.
  - benchmark: "blurb-chemprot:related"
    title: related pairs
    published: [79.93, null, null, null]
    averaged: false
  - benchmark: blurb-ddi
    group: Relations
    published: [51.62, 82.36, 82.72, 83.35]
    sizes: {train: 25296, dev: 2496, test: 5716}
  - benchmark: gad
    group: Relations
    published: [52.43, 82.34, 84.39, 84.90]
    sizes: {train: 4261, dev: 535, test: 534}
    caveat: ChatGPT's figure is probably accuracy, on the next line.
  - benchmark: gad
    title: "  accuracy"
    score: accuracy
    published: [52.43, null, null, null]
    averaged: false
  - benchmark: biosses
    group: Similarity
    published: [43.75, 92.30, 93.25, 93.63]
    sizes: {train: 64, dev: 16, test: 20}
  - benchmark: hoc
    group: Labels
    published: [51.22, 82.34, 84.39, 84.90]
    sizes: {train: 1295, dev: 186, test: 371}
    caveat: The paper's figures for the trained models repeat those of GAD.
  - benchmark: pubmedqa
    group: Questions
    published: [76.45, 55.84, 70.20, 72.18]
    sizes: {train: 450, dev: 50, test: 500}
  - benchmark: bioasq
    group: Questions
    published: [88.57, 87.56, 91.43, 94.82]
    sizes: {train: 670, dev: 75, test: 140}
mean: BLURB score
printed:
  benchmark: blurb
  title: as printed
  published: [58.50, 81.10, 83.39, 84.30]
  caveat: The paper's BLURB scores. ChatGPT's thirteen rows give 54.57, not 58.50.
