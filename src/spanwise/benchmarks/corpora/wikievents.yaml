title: WikiEvents
about: Events in whole news articles
suite: ie
terms: Annotations MIT; no licence stated for the news
credit: Li et al. 2021
reader: layouts
tasks: {joint: joint, trigger: trigger, argument: argument}
labels: wikievents
shots: 1
splits:
  test:
    documents: 20
    folder: LWL-cpu/SCPRG-master/c420d22df66df436227ea223b389533ea7df7fc7/data/wikievents
    files:
      test.jsonl: e8778d56ef63ab05c8d16dec665bd3f8c6bd937915411ad2ee79d1040b3738ef
  dev:
    documents: 20
    folder: LWL-cpu/SCPRG-master/c420d22df66df436227ea223b389533ea7df7fc7/data/wikievents
    files:
      dev.jsonl: 74a6cbef44c44f1add6882e54f0a966f0f1a35cc260f3079de1fe4312eabe285
