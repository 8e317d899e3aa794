title: PHEE
about: Adverse and therapeutic drug events, in sentences of case reports
suite: ie
terms: MIT
credit: Sun et al. 2022; the first split of TextEE, Huang et al. 2024
reader: layouts
tasks: {joint: joint, trigger: trigger, argument: argument}
labels: phee
splits:
  test:
    documents: 965
    folder: bztbzt/EE/4e1a20e10b764b36581bdb4989faa9116372e92b/data/processed_data/phee/split1
    files:
      test.json: 7aff86766b360d5768f81b81e599122d0ce7fe00d1a7b447013ae723d9d06d17
  train:
    documents: 2897
    in_prompts: false
    folder: bztbzt/EE/4e1a20e10b764b36581bdb4989faa9116372e92b/data/processed_data/phee/split1
    files:
      train.json: c44e078cf260c8ac82cb2a47e97ac481548806b3098c59a49e602398934a6d84
  dev:
    documents: 965
    in_prompts: false
    folder: bztbzt/EE/4e1a20e10b764b36581bdb4989faa9116372e92b/data/processed_data/phee/split1
    files:
      dev.json: adda9d39ce4c925e79e421f9bc15031e70870b7c996de2c8631a15acfaeb2119
