paper: >-
  Is Information Extraction Solved by ChatGPT? An Analysis of Performance, Evaluation Criteria,
  Robustness and Errors
recipe:
  base: paper
  reply_mode: text
  shots: 0
  max_tokens: 4096
  corrections: 0
  repair: false
  verbatim: true
varied: [wording, shots, draw, chain_of_thought]

# Mean F1 of gpt-3.5-turbo-0301, from the paper's Tables 10 to 19; the records are from its Table 1.
systems:
  ChatGPT 0-shot: Means over five wordings or groups of demonstrations, which were not published.
  5-shot: Its wording was chosen on the test set.
  5-shot CoT:
stages: [zero-shot, few-shot, chain-of-thought]
supervised_caveat: The best supervised figure that the paper cites.
rows:
  - {benchmark: conll03, published: [60.1, 70.53, 74.64], soft: [62.12, 72.42, 77.17], supervised: 94.6}
  - {benchmark: fewnerd, published: [31.56, 36.87, 46.55], soft: [35.09, 41.05, 51.84], supervised: 67.1}
  - {benchmark: ace04, published: [27.8, 38.52, 40.57], soft: [38.1, 44.69, 47.67], supervised: 88.5}
  - {benchmark: ace05-ent, published: [23.38, 36.17, 33.98], soft: [33.97, 42.16, 41.55], supervised: 87.5}
  - {benchmark: genia, published: [38.09, 48.82, 50.89], soft: [44.55, 54.69, 56.47], supervised: 81.5}
  - {benchmark: "conll04:triplet", published: [17.84, 24.3, 11.09], soft: [24.75, 31.44, 14.31], supervised: 78.8}
  - {benchmark: "conll04:rc", published: [59.21, 55.32, null]}
  - {benchmark: "nyt-multi:triplet", published: [3.48, 12.24, 2.33], soft: [4.23, 12.88, 2.64], supervised: 86.8}
  - {benchmark: "nyt-multi:rc", published: [30.96, 26.88, null], supervised: 93.5}
  - {benchmark: "tacred:triplet", published: [2.34, 2.22, 1.87], soft: [2.87, 3.08, 2.21]}
  - {benchmark: "tacred:rc", published: [19.47, 27.84, null], supervised: 75.6}
  - {benchmark: "re-tacred:triplet", published: [2.3, 2.19, 1.18], soft: [2.95, 2.99, 1.68]}
  - {benchmark: "re-tacred:rc", published: [21.41, 34.0, null]}
  - {benchmark: "semeval2010:triplet", published: [5.82, 12.85, 0.04], soft: [9.66, 17.34, 0.1], supervised: 73.2}
  - {benchmark: "semeval2010:rc", published: [39.27, 39.44, null], supervised: 91.3}
  - {benchmark: "cpr:triplet", published: [1.67, 4.27, 3.78], soft: [3.11, 7.27, 7.05],
     caveat: "Derived from ChemProt with our own sentence splitter, so not the paper's file."}
  - {benchmark: "cpr:rc", published: [22.03, 26.81, null],
     caveat: "Derived from ChemProt with our own sentence splitter, so not the paper's file."}
  - {benchmark: "pgr:triplet", published: [0.6, 5.54, 5.08], soft: [4.16, 12.43, 10.27]}
  - {benchmark: "pgr:rc", published: [54.47, 54.93, null]}
  - {benchmark: "docred:triplet", published: [3.87, 7.49, 4.66], soft: [5.01, 9.85, 6.04]}
  - {benchmark: "docred:rc", published: [23.53, 32.21, null]}
  - {benchmark: "re-docred:triplet", published: [2.45, 7.98, 3.73], soft: [3.3, 10.28, 4.87]}
  - {benchmark: "re-docred:rc", published: [25.97, 28.89, null]}
  - {benchmark: "dwie:triplet", published: [0.5, 5.81, 1.94], soft: [0.66, 7.04, 2.85]}
  - {benchmark: "dwie:rc", published: [20.0, 26.72, null]}
  - {benchmark: "ie-cdr:triplet", published: [11.11, 15.03, 7.97], soft: [15.36, 21.2, 11.46]}
  - {benchmark: "ie-cdr:rc", published: [48.57, 51.75, null]}
  - {benchmark: "ie-gda:triplet", published: [0.34, 10.15, 8.37], soft: [0.85, 19.38, 14.76]}
  - {benchmark: "ie-gda:rc", published: [53.06, 53.8, null]}
  - {benchmark: "ace05-evt:joint", published: [8.74, 13.82, null], soft: [11.9, 17.73, null], supervised: 57.3}
  - {benchmark: "ace05-evt:trigger", published: [17.55, 27.33, 7.81], soft: [21.21, 29.11, 10.84], supervised: 77.1}
  - {benchmark: "ace05-evt:argument", published: [25.09, 31.62, null], soft: [34.57, 41.52, null], supervised: 73.5}
  - {benchmark: "ace05-plus:joint", published: [10.12, 13.33, null], soft: [13.98, 16.81, null], supervised: 56.8}
  - {benchmark: "ace05-plus:trigger", published: [18.22, 29.17, 9.06], soft: [21.84, 30.93, 13.82], supervised: 72.8}
  - {benchmark: "ace05-plus:argument", published: [25.8, 32.02, null], soft: [34.3, 41.1, null], supervised: 73.0}
  - {benchmark: "casie:joint", published: [14.24, 18.96, null], soft: [25.71, 27.52, null], supervised: 63.5,
     caveat: "Whole articles here; the paper cut them into sentences."}
  - {benchmark: "casie:trigger", published: [7.24, 18.23, 3.95], soft: [18.56, 37.27, 10.48], supervised: 72.0,
     caveat: "Whole articles here; the paper cut them into sentences."}
  - {benchmark: "casie:argument", published: [17.31, 27.35, null], soft: [32.31, 40.25, null],
     caveat: "Whole articles here; the paper cut them into sentences."}
  - {benchmark: "commodity-news:joint", published: [8.46, 14.02, null], soft: [13.7, 21.45, null], supervised: 90.0}
  - {benchmark: "commodity-news:trigger", published: [17.9, 37.79, 12.75], soft: [27.07, 42.34, 16.93], supervised: 94.0}
  - {benchmark: "commodity-news:argument", published: [12.06, 15.08, null], soft: [18.32, 23.76, null]}
  - {benchmark: "d17-14lap:ae", published: [43.03, 48.19, 54.5], soft: [51.05, 54.34, 62.79], supervised: 85.3}
  - {benchmark: "d17-14lap:oe", published: [48.45, 57.89, 50.78], soft: [60.07, 63.17, 60.41], supervised: 84.4}
  - {benchmark: "d17-14lap:alsc", published: [74.56, 76.76, 75.35], supervised: 76.8}
  - {benchmark: "d17-14lap:aesc", published: [34.69, 37.16, 39.34], soft: [39.79, 40.35, 43.71]}
  - {benchmark: "d17-14res:ae", published: [55.65, 70.99, 72.41], soft: [63.57, 76.72, 79.22], supervised: 87.4}
  - {benchmark: "d17-14res:oe", published: [59.48, 71.61, 58.74], soft: [72.0, 77.28, 73.13], supervised: 88.9}
  - {benchmark: "d17-14res:alsc", published: [81.16, 81.85, 79.77], supervised: 82.0}
  - {benchmark: "d17-14res:aesc", published: [54.08, 58.17, 60.31], soft: [59.46, 62.12, 64.72]}
  - {benchmark: "d17-15res:ae", published: [40.33, 53.5, 59.27], soft: [45.87, 56.94, 62.77], supervised: 79.4}
  - {benchmark: "d17-15res:oe", published: [46.4, 53.96, 47.11], soft: [56.41, 59.89, 57.78], supervised: 82.7}
  - {benchmark: "d17-15res:alsc", published: [88.13, 86.47, 75.23], supervised: 74.9}
  - {benchmark: "d17-15res:aesc", published: [39.36, 46.38, 52.03], soft: [43.09, 48.59, 54.85]}
  - {benchmark: d19-14lap, published: [57.6, 64.83, 55.43], soft: [72.13, 74.56, 67.86], supervised: 82.2}
  - {benchmark: d19-14res, published: [67.67, 71.6, 66.42], soft: [78.07, 79.47, 78.07], supervised: 86.4}
  - {benchmark: d19-15res, published: [67.03, 70.3, 59.6], soft: [78.65, 76.87, 71.89], supervised: 81.6}
  - {benchmark: d19-16res, published: [73.23, 78.23, 69.44], soft: [82.72, 83.32, 80.67], supervised: 89.2}
  - {benchmark: "d20a-14lap:triplet", published: [30.78, 36.11, 31.46], soft: [41.31, 44.72, 42.21]}
  - {benchmark: "d20a-14lap:ae", published: [49.86, 59.03, 56.21], soft: [59.01, 64.8, 64.99]}
  - {benchmark: "d20a-14lap:oe", published: [50.87, 65.81, 54.64], soft: [65.48, 74.75, 65.46]}
  - {benchmark: "d20a-14lap:alsc", published: [85.36, 86.36, 81.96]}
  - {benchmark: "d20a-14lap:aoe", published: [58.4, 68.43, 56.8], soft: [73.41, 77.44, 69.58]}
  - {benchmark: "d20a-14lap:aesc", published: [45.48, 49.5, 48.87], soft: [53.25, 54.49, 54.14], supervised: 70.1}
  - {benchmark: "d20a-14lap:pair", published: [31.76, 41.59, 35.75], soft: [39.53, 49.62, 48.04], supervised: 69.1}
  - {benchmark: "d20a-14res:triplet", published: [39.85, 54.17, 47.47], soft: [54.33, 63.26, 59.99]}
  - {benchmark: "d20a-14res:ae", published: [54.21, 70.02, 68.42], soft: [61.47, 73.88, 74.54]}
  - {benchmark: "d20a-14res:oe", published: [66.47, 74.97, 63.43], soft: [78.9, 82.09, 76.73]}
  - {benchmark: "d20a-14res:alsc", published: [91.68, 91.32, 88.95]}
  - {benchmark: "d20a-14res:aoe", published: [68.86, 72.98, 67.7], soft: [79.62, 81.92, 80.06]}
  - {benchmark: "d20a-14res:aesc", published: [59.08, 65.98, 64.82], soft: [64.38, 69.31, 69.44], supervised: 79.7}
  - {benchmark: "d20a-14res:pair", published: [50.05, 58.88, 49.82], soft: [59.36, 67.72, 63.54], supervised: 77.8}
  - {benchmark: "d20a-15res:triplet", published: [38.39, 47.63, 46.86], soft: [50.19, 56.86, 58.6]}
  - {benchmark: "d20a-15res:ae", published: [48.72, 66.02, 67.18], soft: [55.49, 70.66, 71.65]}
  - {benchmark: "d20a-15res:oe", published: [65.48, 73.11, 63.2], soft: [76.65, 79.21, 74.11]}
  - {benchmark: "d20a-15res:alsc", published: [91.96, 90.12, 84.76]}
  - {benchmark: "d20a-15res:aoe", published: [66.65, 69.69, 60.3], soft: [78.72, 78.17, 72.66]}
  - {benchmark: "d20a-15res:aesc", published: [53.91, 63.66, 66.07], soft: [58.25, 66.51, 69.4], supervised: 71.6}
  - {benchmark: "d20a-15res:pair", published: [44.41, 53.76, 49.62], soft: [52.51, 63.39, 63.06], supervised: 69.4}
  - {benchmark: "d20a-16res:triplet", published: [45.25, 53.9, 49.88], soft: [56.74, 62.53, 60.59]}
  - {benchmark: "d20a-16res:ae", published: [51.81, 65.04, 67.47], soft: [57.22, 68.91, 71.93]}
  - {benchmark: "d20a-16res:oe", published: [70.02, 77.56, 67.59], soft: [80.44, 83.83, 78.18]}
  - {benchmark: "d20a-16res:alsc", published: [94.51, 93.47, 90.25]}
  - {benchmark: "d20a-16res:aoe", published: [73.23, 75.11, 69.73], soft: [82.81, 82.97, 81.4]}
  - {benchmark: "d20a-16res:aesc", published: [55.4, 63.11, 65.93], soft: [60.05, 65.81, 69.12], supervised: 77.5}
  - {benchmark: "d20a-16res:pair", published: [50.2, 58.88, 51.64], soft: [57.5, 66.83, 62.67], supervised: 78.2}
  - {benchmark: "d20b-14lap:triplet", published: [33.17, 39.01, 33.18], soft: [43.61, 46.04, 43.99], supervised: 61.7}
  - {benchmark: "d20b-14lap:ae", published: [54.59, 63.73, 61.85], soft: [64.24, 69.67, 70.86]}
  - {benchmark: "d20b-14lap:oe", published: [50.56, 65.71, 55.34], soft: [64.87, 74.13, 65.75]}
  - {benchmark: "d20b-14lap:alsc", published: [86.0, 86.91, 81.86]}
  - {benchmark: "d20b-14lap:aoe", published: [58.43, 67.57, 56.23], soft: [72.36, 76.69, 67.98]}
  - {benchmark: "d20b-14lap:aesc", published: [50.29, 54.69, 52.1], soft: [58.33, 59.39, 58.26]}
  - {benchmark: "d20b-14lap:pair", published: [33.86, 45.54, 37.26], soft: [41.94, 52.99, 49.56]}
  - {benchmark: "d20b-14res:triplet", published: [41.5, 54.9, 48.9], soft: [56.54, 64.2, 62.54], supervised: 74.4}
  - {benchmark: "d20b-14res:ae", published: [57.78, 73.46, 73.36], soft: [65.9, 79.48, 80.46]}
  - {benchmark: "d20b-14res:oe", published: [66.29, 75.27, 63.82], soft: [78.78, 82.28, 76.74]}
  - {benchmark: "d20b-14res:alsc", published: [92.64, 92.29, 87.29]}
  - {benchmark: "d20b-14res:aoe", published: [67.08, 73.29, 66.01], soft: [77.93, 81.05, 78.17]}
  - {benchmark: "d20b-14res:aesc", published: [63.64, 69.06, 67.58], soft: [69.85, 73.34, 72.64]}
  - {benchmark: "d20b-14res:pair", published: [50.33, 60.57, 49.68], soft: [60.18, 70.03, 64.34]}
  - {benchmark: "d20b-15res:triplet", published: [38.89, 47.88, 46.55], soft: [51.32, 57.43, 59.08], supervised: 66.1}
  - {benchmark: "d20b-15res:ae", published: [50.86, 69.81, 71.82], soft: [57.82, 74.18, 76.38]}
  - {benchmark: "d20b-15res:oe", published: [65.33, 71.37, 63.22], soft: [76.65, 78.4, 74.35]}
  - {benchmark: "d20b-15res:alsc", published: [92.22, 89.82, 83.33]}
  - {benchmark: "d20b-15res:aoe", published: [66.72, 68.39, 59.37], soft: [78.77, 76.25, 71.8]}
  - {benchmark: "d20b-15res:aesc", published: [55.97, 64.65, 66.86], soft: [60.44, 67.57, 70.46]}
  - {benchmark: "d20b-15res:pair", published: [45.17, 53.46, 49.76], soft: [53.67, 63.54, 63.46]}
  - {benchmark: "d20b-16res:triplet", published: [47.67, 56.55, 51.84], soft: [59.61, 65.21, 63.78], supervised: 72.3}
  - {benchmark: "d20b-16res:ae", published: [55.11, 67.93, 70.7], soft: [60.81, 72.35, 75.54]}
  - {benchmark: "d20b-16res:oe", published: [69.92, 77.93, 67.23], soft: [80.31, 83.04, 78.1]}
  - {benchmark: "d20b-16res:alsc", published: [95.03, 94.37, 88.69]}
  - {benchmark: "d20b-16res:aoe", published: [72.66, 76.37, 68.84], soft: [82.75, 82.93, 80.9]}
  - {benchmark: "d20b-16res:aesc", published: [59.13, 67.43, 69.35], soft: [64.03, 70.7, 73.06]}
  - {benchmark: "d20b-16res:pair", published: [52.22, 61.19, 53.61], soft: [60.24, 68.97, 66.21]}
