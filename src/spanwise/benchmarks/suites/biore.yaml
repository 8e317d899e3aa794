paper: >-
  A benchmark for end-to-end zero-shot biomedical relation extraction with LLMs: experiments with
  OpenAI models
recipe:
  base: paper
  reply_mode: json
  shots: 0
  temperature: 0.7
  max_tokens: 4096
  corrections: 0
  attempts: 3
  repair: false
  strict: true
  verbatim: true
varied: [reply_mode]

# From the paper's Tables 2 and 3.
systems:
  GPT-4 JSON:
  GPT-4 schema:
  o1: >-
    Not like for like: its token limits varied, GDA had another prompt, and the record of its CDR
    run names GPT-4.
  GPT-OSS:
supervised_caveat: >-
  Trained on each corpus, and scored by rules of their own: Yan et al. 2021 (ADE), Seq2Rel (DCE, and
  CDR and GDA as strict/relaxed), PURE (ChemProt), BioGPT (DDI, and CDR's 46.2).
precision_and_recall: true
rows:
  - title: ADE
    benchmark: ade
    score: relations
    published: [67.0, 69.1, 67.7, 72.5]
    precision: [75.3, 76.7, 73.5, 76.7]
    recall: [60.4, 62.8, 62.8, 68.8]
    supervised: {Yan et al. 2021: 83.2}
  - title: DCE positive
    benchmark: dce
    score: positive combination
    published: [63.4, 63.9, 67.5, 68.8]
    precision: [58.9, 61.3, 61.5, 64.7]
    recall: [68.7, 66.7, 74.7, 73.3]
    supervised: {Seq2Rel: 66.7}
  - title: DCE any
    benchmark: dce
    score: any combination
    published: [64.2, 58.4, 72.1, 73.7]
    precision: [55.6, 49.2, 69.6, 70.6]
    recall: [76.1, 71.8, 74.6, 77.0]
    supervised: {Seq2Rel: 71.1}
    caveat: GPT-4's recorded schema replies give 62.3, not the 58.4 that is printed.
  - title: ChemProt
    benchmark: chemprot
    score: relations
    published: [24.3, 21.2, 26.5, 30.0]
    precision: [24.1, 19.7, 37.0, 28.9]
    recall: [24.6, 23.0, 20.7, 31.0]
    supervised: {PURE: 69.0}
  - title: DDI
    benchmark: ddi
    score: relations
    published: [30.4, 30.1, 35.8, 43.1]
    precision: [27.7, 27.6, 46.1, 36.2]
    recall: [33.6, 33.2, 29.3, 53.3]
    supervised: {BioGPT: 40.8}
  - title: DDI annotated
    benchmark: ddi
    score: interaction test
    averaged: false
    caveat: Only the documents in which interactions were marked. Not in the paper, nor the average.
  - title: CDR
    benchmark: cdr
    score: relations
    published: [45.3, 45.6, 43.7, 50.2]
    precision: [48.9, 49.3, 46.6, 52.1]
    recall: [42.3, 42.4, 41.2, 48.5]
    supervised: {BioGPT: 46.2, Seq2Rel: 40.2/52.4}
  - title: GDA
    benchmark: gda
    score: relations
    published: [53.3, 54.0, 47.3, 54.4]
    precision: [46.0, 46.1, 40.2, 45.5]
    recall: [63.4, 65.2, 57.6, 67.4]
    supervised: {Seq2Rel: 55.2/70.5}
  - title: BioRED
    benchmark: biored
    score: relations
    published: [9.1, 9.8, 23.2, 21.5]
    precision: [12.6, 15.1, 30.8, 27.0]
    recall: [7.1, 7.3, 18.6, 17.9]
mean: Average
