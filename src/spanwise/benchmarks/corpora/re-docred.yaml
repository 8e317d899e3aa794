title: Re-DocRED
about: DocRED, with the relations that it missed
suite: ie
terms: MIT
credit: Tan et al. 2022
reader: layouts
tasks: {triplet: document-triplet, rc: rc}
labels: docred
shots: 1
symmetric: [spouse, sibling, sister city]
splits:
  test:
    documents: 500
    folder: tonytan48/Re-DocRED/ccfb54f5ddf5836027c87badda10f6dfc56efaac/data
    files:
      test_revised.json: ea673b7ef91e16510d7eb88863d3903e47318dc5653ef361266f27ae3b84723c
  dev:
    documents: 500
    folder: tonytan48/Re-DocRED/ccfb54f5ddf5836027c87badda10f6dfc56efaac/data
    files:
      dev_revised.json: 051ee1d057204a5d08ef5502beacdadf191245b5eaf0e29ec2c607cf002c016f
