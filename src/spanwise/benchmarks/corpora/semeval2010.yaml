title: SemEval2010
about: Nine relations between nouns
suite: ie
terms: CC BY 3.0
credit: Hendrickx et al. 2010
reader: semeval
tasks: {triplet: triplet, rc: rc}
labels: semeval2010
splits:
  test:
    documents: 2717
    folder: sahitya0000/Relation-Classification/8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c/corpus/SemEval2010_task8_testing_keys
    files:
      TEST_FILE_FULL.TXT: 9ec7a35d5582b4da0fb72aa55a6121bc414ade573459e1dcf68bf189f8c18ae8
  train:
    documents: 8000
    folder: sahitya0000/Relation-Classification/8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c/corpus/SemEval2010_task8_training
    files:
      TRAIN_FILE.TXT: c22fee88957d245a4b1650c6743eb8c594dcdeffc6a2aa1fa6cced059eebf0e3
