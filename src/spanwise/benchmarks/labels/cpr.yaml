relation:
  activates: {aliases: ["CPR:3"], description: A chemical raises the activity or amount of a gene or protein.}
  inhibits: {aliases: ["CPR:4"], description: A chemical lowers the activity or amount of a gene or protein.}
  agonist of: {aliases: ["CPR:5"], description: A chemical is an agonist of a receptor.}
  antagonist of: {aliases: ["CPR:6"], description: A chemical is an antagonist of a receptor.}
  substrate of: {aliases: ["CPR:9"], description: A chemical is a substrate or product of a protein.}
