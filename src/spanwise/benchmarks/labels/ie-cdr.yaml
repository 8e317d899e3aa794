relation:
  induces: {aliases: ["True"], description: A chemical causes a disease or symptom.}
