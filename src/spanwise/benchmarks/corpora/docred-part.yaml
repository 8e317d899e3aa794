title: DocRED, 96 documents
about: 96 of DocRED's dev documents. Not comparable with DocRED
suite: ie
terms: MIT
credit: Yao et al. 2019; chosen by Huang et al. 2022
reader: layouts
tasks: {triplet: document-triplet, rc: rc}
labels: docred
shots: 1
symmetric: [spouse, sibling, sister city]
splits:
  test:
    documents: 96
    folder: AndrewZhe/Revisit-DocRED/6de7239707967b0ec01fbf4aa8b6afaa1da9a146/data/docred
    files:
      valid_revise.json: fc0ed1fa3c3330ca43f68105019a83b6f07c3314232b0a8a9c459df63b7b7754
