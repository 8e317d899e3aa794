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

# F1, from the paper's Tables 2 and 3.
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
  - {title: ADE, benchmark: ade, score: relations, published: [67.0, 69.1, 67.7, 72.5], supervised: 83.2}
  - title: DCE positive
    benchmark: dce
    score: positive combination
    published: [63.4, 63.9, 67.5, 68.8]
    supervised: 66.7
  - title: DCE any
    benchmark: dce
    score: any combination
    published: [64.2, 58.4, 72.1, 73.7]
    supervised: 71.1
    caveat: GPT-4's recorded schema replies give 62.3, not the 58.4 that is printed.
  - {title: ChemProt, benchmark: chemprot, score: relations, published: [24.3, 21.2, 26.5, 30.0], supervised: 69.0}
  - {title: DDI, benchmark: ddi, score: relations, published: [30.4, 30.1, 35.8, 43.1], supervised: 40.8}
  - title: DDI annotated
    benchmark: ddi
    score: interaction test
    averaged: false
    caveat: Only the documents in which interactions were marked. Not in the paper, nor the average.
  - {title: CDR, benchmark: cdr, score: relations, published: [45.3, 45.6, 43.7, 50.2], supervised: "46.2, 40.2/52.4"}
  - {title: GDA, benchmark: gda, score: relations, published: [53.3, 54.0, 47.3, 54.4], supervised: 55.2/70.5}
  - {title: BioRED, benchmark: biored, score: relations, published: [9.1, 9.8, 23.2, 21.5]}
mean: Average
