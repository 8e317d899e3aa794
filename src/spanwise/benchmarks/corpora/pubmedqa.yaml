title: PubMedQA
about: Yes, no or maybe, from an abstract without its conclusion
suite: blurb
terms: MIT
credit: Jin et al. 2019
reader: pubmedqa
tasks: {qa: pubmedqa}
splits:
  test:
    documents: 500
    folder: pubmedqa/pubmedqa/1cbae8e92f72f20c8d3747cbb3bf5bc53554d997/data
    files:
      ori_pqal.json: 8b3276be8942ebbd77f3ddcda12c1749bf0e490045a736fd8438ee40cf37a41d
      test_ground_truth.json: 939fe566f09017d13b1ca64d2ddfee0bc2374b366048152997669cccedc44d51
  train:
    documents: 500
    folder: pubmedqa/pubmedqa/1cbae8e92f72f20c8d3747cbb3bf5bc53554d997/data
    files:
      ori_pqal.json: 8b3276be8942ebbd77f3ddcda12c1749bf0e490045a736fd8438ee40cf37a41d
      test_ground_truth.json: 939fe566f09017d13b1ca64d2ddfee0bc2374b366048152997669cccedc44d51
