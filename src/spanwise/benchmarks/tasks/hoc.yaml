instruction: The text is an abstract. List each hallmark of cancer on which it gives evidence.
key: hallmarks
fields:
  hallmark:
    kind: label
    labels:
      activating invasion and metastasis:
        aliases: [hallmark 0]
        description: Cells migrate, invade tissue or spread through the body.
      avoiding immune destruction:
        aliases: [hallmark 1]
        description: A tumour escapes or dampens the immune response.
      cellular energetics:
        aliases: [hallmark 2]
        description: Cells change how they get energy, as by glycolysis.
      enabling replicative immortality:
        aliases: [hallmark 3]
        description: Cells escape senescence, as through telomerase.
      evading growth suppressors:
        aliases: [hallmark 4]
        description: Checkpoints of the cell cycle, or contact inhibition, fail.
      genomic instability and mutation:
        aliases: [hallmark 5]
        description: DNA is damaged, mutated or poorly repaired.
      inducing angiogenesis:
        aliases: [hallmark 6]
        description: New blood vessels grow to feed a tumour.
      resisting cell death:
        aliases: [hallmark 7]
        description: Apoptosis, autophagy or necrosis is changed.
      sustaining proliferative signaling:
        aliases: [hallmark 8]
        description: Growth factors, their receptors or their pathways drive division.
      tumor promoting inflammation:
        aliases: [hallmark 9]
        description: Inflammation or oxidative stress helps a tumour along.
scores:
  - {name: hallmarks, repeats: once}
