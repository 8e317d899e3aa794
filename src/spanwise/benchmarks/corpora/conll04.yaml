title: CoNLL04
about: Five relations, in sentences of news
suite: ie
terms: No licence stated
credit: Roth and Yih 2004; the split of Gupta et al. 2016
reader: layouts
tasks: {triplet: triplet, rc: rc}
labels: conll04
splits:
  test:
    documents: 288
    folder: btaille/sincere/dd1c34916ddcdc5ceb2799d64b17e80cdf1a5b31/data
    files:
      conll04.json: 3abe11eb5750e2c37e99a428f5e6c7e3b15f77d66053bca85e21e0772d601119
  dev:
    documents: 231
    folder: btaille/sincere/dd1c34916ddcdc5ceb2799d64b17e80cdf1a5b31/data
    files:
      conll04.json: 3abe11eb5750e2c37e99a428f5e6c7e3b15f77d66053bca85e21e0772d601119
  train:
    documents: 922
    folder: btaille/sincere/dd1c34916ddcdc5ceb2799d64b17e80cdf1a5b31/data
    files:
      conll04.json: 3abe11eb5750e2c37e99a428f5e6c7e3b15f77d66053bca85e21e0772d601119
