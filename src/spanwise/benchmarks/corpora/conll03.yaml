title: CoNLL03
about: Four types of name, in news
suite: ie
terms: Reuters news; do not redistribute
credit: Tjong Kim Sang and De Meulder 2003
reader: conll
tasks: {ner: ner}
labels: conll03
splits:
  test:
    documents: 3453
    folder: synalp/NER/c0ea07c81ec3512b5047dcd804b0ac2b10a3bdfc/corpus/CoNLL-2003
    files:
      eng.testb: 0632f32c090ef31c223135b7fee3187a7cf8e65c4015c7866bb7783428cdd9a6
  dev:
    documents: 3250
    folder: synalp/NER/c0ea07c81ec3512b5047dcd804b0ac2b10a3bdfc/corpus/CoNLL-2003
    files:
      eng.testa: aedc4ccbd1ae9795feaa0e86fe72d195b0258abed9d705b630d1c889276fac1e
  train:
    documents: 14041
    folder: synalp/NER/c0ea07c81ec3512b5047dcd804b0ac2b10a3bdfc/corpus/CoNLL-2003
    files:
      eng.train: eac0822f501353f265383ddf1edb0dcd42a1b6eefd3e383d7074db98c38eb41c
