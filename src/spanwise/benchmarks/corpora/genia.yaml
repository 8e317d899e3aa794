title: GENIA
about: Five types of nested entity, in abstracts
suite: ie
terms: No licence stated
credit: Ohta et al. 2002
reader: layouts
tasks: {ner: nested-ner}
labels: genia
splits:
  test:
    documents: 1854
    folder: volinhbao/Sequence2Set/49fe215be2037463d2a352dafaf34cf88e7dbe16/data/datasets/genia
    files:
      genia_test_context.json: 1f2523b956e62587688d3ff373db0e48b72351f437b2c9adc71b202abde9d953
  dev:
    documents: 1765
    folder: yhcc/CNN_Nested_NER/d1c9fae196e2d7692f3d5afd86694dd933b08d71/preprocess/outputs/genia
    files:
      dev.jsonlines: 18deb63b0f86623c2881b1c91297b3cb86d60414b2b1acc60e0a97cc573cc8b1
