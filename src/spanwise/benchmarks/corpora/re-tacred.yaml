title: Re-TACRED
about: TACRED, labelled again with 39 relations
suite: ie
terms: Needs a licence from the LDC
credit: Stoica et al. 2021; Zhang et al. 2017
obtain: >-
  License TACRED, https://catalog.ldc.upenn.edu/LDC2018T24, and use its folder data/json. The test
  patch is downloaded. For demonstrations, add dev_id2label.json and train_id2label.json from
  https://github.com/gstoica27/Re-TACRED
reader: retacred
tasks: {triplet: triplet, rc: rc}
labels: re-tacred
sample: 3000
symmetric: ["per:spouse", "per:siblings", "per:other_family", "per:identity", "org:alternate_names"]
splits:
  test:
    user_files:
      - [test.json]
    folder: gstoica27/Re-TACRED/3e8a1269c0fc59caf64499b3c886b3e1e688aaf9/Re-TACRED
    files:
      test_id2label.json: e4ca3b98be56d6485cdf0ddeceb4452c9a4697753f59054ea34dd356a2644a65
  dev:
    user_files:
      - [dev.json]
      - [dev_id2label.json]
  train:
    user_files:
      - [train.json]
      - [train_id2label.json]
