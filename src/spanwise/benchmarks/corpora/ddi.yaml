title: DDI
about: Four kinds of interaction between drugs, in drug labels and abstracts
suite: biore
terms: CC BY-NC 4.0, so no commercial use
credit: Herrero-Zazo et al. 2013, Journal of Biomedical Informatics 46(5)
reader: ddi
tasks: {relations: ddi}
splits:
  test:
    documents: 303
    folder: isegura/DDICorpus/819b0fa538ed83ab2a8b4f5417bba3c03249b7f3
    files:
      DDICorpus-2013.zip: 87fc63e32ebce20d9841c372e0c594ec72d60882ab5621550ca73c3eaf80ab60
  train:
    documents: 714
    folder: isegura/DDICorpus/819b0fa538ed83ab2a8b4f5417bba3c03249b7f3
    files:
      DDICorpus-2013.zip: 87fc63e32ebce20d9841c372e0c594ec72d60882ab5621550ca73c3eaf80ab60
