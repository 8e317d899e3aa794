polarity:
  positive: {aliases: [POS], description: It is liked.}
  negative: {aliases: [NEG], description: It is disliked.}
  neutral: {aliases: [NEU], description: It is named without feeling.}
  conflict: {aliases: [CON], description: It is both liked and disliked.}
