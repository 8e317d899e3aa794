polarity:
  positive: {aliases: [POS]}
  negative: {aliases: [NEG]}
  neutral: {aliases: [NEU]}
