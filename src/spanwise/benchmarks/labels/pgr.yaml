relation:
  associated with: {aliases: ["True"], description: A gene is linked to a human phenotype.}
