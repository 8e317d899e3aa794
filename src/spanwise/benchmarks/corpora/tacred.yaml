title: TACRED
about: 41 relations of people and organizations, in sentences of news
suite: ie
terms: Needs a licence from the LDC
credit: Zhang et al. 2017
obtain: >-
  License https://catalog.ldc.upenn.edu/LDC2018T24 and use its folder data/json
reader: layouts
tasks: {triplet: triplet, rc: rc}
labels: tacred
sample: 3000
symmetric: ["per:spouse", "per:siblings", "per:other_family", "per:alternate_names", "org:alternate_names"]
splits:
  test:
    user_files:
      - [test.json]
  dev:
    user_files:
      - [dev.json]
  train:
    user_files:
      - [train.json]
