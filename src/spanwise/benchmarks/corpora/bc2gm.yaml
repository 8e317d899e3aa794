title: BC2GM
about: Genes and their products, in sentences of abstracts
suite: blurb
terms: CC BY 4.0
credit: Smith et al. 2008; splits by Crichton et al. 2017
folders: [BC2GM]
reader: conll
tasks: {ner: bc2gm}
splits:
  test:
    documents: 5038
    folder: cambridgeltl/MTL-Bioinformatics-2016/df0df02fae6dbb87d88ffcf323b9096528f06f84/data/BC2GM-IOB
    files:
      test.tsv: 30d7a4f571ca8ed22a044528063ba5d0388d666d8b8b329733d6927e5fb30764
  dev:
    documents: 2519
    folder: cambridgeltl/MTL-Bioinformatics-2016/df0df02fae6dbb87d88ffcf323b9096528f06f84/data/BC2GM-IOB
    files:
      devel.tsv: 33a94577aa22f1e70ec9e02781a05baa4e1390e866d28bf2b344888e4e3d4103
  train:
    documents: 12574
    in_prompts: false
    folder: cambridgeltl/MTL-Bioinformatics-2016/df0df02fae6dbb87d88ffcf323b9096528f06f84/data/BC2GM-IOB
    files:
      train.tsv: 46e17f4e1509483b82c03f27d6f0214020f738fb71704356fb3445eb824ab38d
