relation:
  activator: {aliases: ["CPR:3", upregulator], description: It raises the protein's activity or amount.}
  inhibitor: {aliases: ["CPR:4", downregulator], description: It lowers the protein's activity or amount.}
  agonist: {aliases: ["CPR:5"], description: It binds a receptor and sets off its response.}
  antagonist: {aliases: ["CPR:6"], description: It binds a receptor and blocks its response.}
  substrate: {aliases: ["CPR:9", product], description: "The protein converts, carries or makes it."}
