title: DWIE
about: 65 relations in news articles
suite: ie
terms: Annotations GPL-3.0; Deutsche Welle text, do not redistribute
credit: Zaporojets et al. 2021
reader: layouts
tasks: {triplet: document-triplet, rc: rc}
labels: dwie
shots: 1
symmetric: [spouse_of, sibling, vs]
splits:
  test:
    documents: 99
    folder: Louisliu1999/BCBR/89e0736c21d48c8a84a8169400f53e78720e9739/dataset/dwie
    files:
      test.json: 035ebcaaf7a1e986567a5a44912c1c74ecfb4ea23d8ce49d8def7f9bde717ae9
  dev:
    documents: 98
    folder: Louisliu1999/BCBR/89e0736c21d48c8a84a8169400f53e78720e9739/dataset/dwie
    files:
      dev.json: 7e63aa2975f809c69599c9dd655a1b6bf1bebb0cd477559c2faeef203951b56e
