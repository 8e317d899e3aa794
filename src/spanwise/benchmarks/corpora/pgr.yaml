title: PGR
about: Whether a gene is linked to a phenotype, labelled automatically
suite: ie
terms: Apache-2.0
credit: Sousa et al. 2019
reader: pgr
tasks: {triplet: triplet, rc: rc}
labels: pgr
splits:
  test:
    documents: 197
    folder: lasigeBioTM/PGR/1c89f1058992a556b1cf2f695ee6d0e74da5206b/corpora/10_12_2018_corpus
    files:
      test.tsv: d6350e30cc1868207dcfaa028842b7b186503da0d792519507193afd332c51f9
  train:
    documents: 2022
    folder: lasigeBioTM/PGR/1c89f1058992a556b1cf2f695ee6d0e74da5206b/corpora/10_12_2018_corpus
    files:
      train.tsv: 432d63f400d33bcea87c6ce51bbb9a208b2a4177d82a6218ca2b06ac39ca63c9
