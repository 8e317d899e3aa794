title: NYT-multi
about: 24 distantly supervised relations, in sentences of news
suite: ie
terms: New York Times text; do not redistribute
credit: Riedel et al. 2010; Zeng et al. 2018
reader: layouts
tasks: {triplet: triplet, rc: rc}
labels: nyt-multi
sample: 3000
head: 50  # In dev, a tenth the size of train, where the paper's K is 500.
splits:
  test:
    documents: 5000
    folder: hy-struggle/PRGC/8bbaf340472d232f09a0b8004457b712e1ff1a66/data/NYT
    files:
      test_triples.json: a23f08aa0c3a764ecbf6826be642538afdb1308818898391e61b791791af3615
  dev:
    documents: 5000
    folder: hy-struggle/PRGC/8bbaf340472d232f09a0b8004457b712e1ff1a66/data/NYT
    files:
      val_triples.json: 0d0a64d4132620816826d2479623bc18c63b9cb723195cb1bdfe34e398f4b5a9
