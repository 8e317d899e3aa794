title: ADE, ten folds
about: Drugs and their adverse effects, in the ten folds that supervised systems are compared on
suite: biore
terms: No licence stated; its authors ask to be cited
credit: Gurulingappa et al. 2012; the folds of Eberts and Ulges 2020, as Yan et al. 2021 carry them
reader: ade_folds
tasks: {relations: ade}
splits:
  test:
    documents: 427
    folder: &folder Coopercoppers/PFN/6173b3e6b048d1307766ee5d2f8178b30d6675b2/data/ADE/raw
    files: &files
      ade_split_0_test.json: 6d6a3584d3876a35854ef703f7a7059363599ad7ed3ab9c3e6e449ae8a252e9a
      ade_split_1_test.json: 532fa740c11466c54d06dfe4e2989bd800c046cb31c409f074b7b3d49cf99b23
      ade_split_2_test.json: 69c4844907809f4e76516d7e9b7f8f2fa5eab2bdf27ee0dc02bdb367e673f994
      ade_split_3_test.json: 07e188e39118bd9644d4bb74ad841099853a5dfbecb035e5af2dc83a7d927495
      ade_split_4_test.json: 937eff5f8982fff83655872fcf150876145e75a381dcedfc45e2411f47146edc
      ade_split_5_test.json: d01d706574d4921304d3b53a0b013fbe41d2f97439245cf768c503df1e70a9f3
      ade_split_6_test.json: 3e35e7278060f16103665a47db1480e305346f255872ced202617c6d8025bb01
      ade_split_7_test.json: 6c4f25fffd1ce4fb1bf67bc54713b44f6e1abb9ca744d06a38ed88731a8d1371
      ade_split_8_test.json: 69fb620cc4f9fe4d35533dba74b7234ebb2c2e69a988a8945219563ad12feb3c
      ade_split_9_test.json: a02776d17963ada8aad5e1d4370e96d2478a8e44fd0944274ac0c44f4499b0ed
  train: {documents: 3845, folder: *folder, files: *files}
  test-1: {documents: 427, folder: *folder, files: *files}
  train-1: {documents: 3845, folder: *folder, files: *files}
  test-2: {documents: 427, folder: *folder, files: *files}
  train-2: {documents: 3845, folder: *folder, files: *files}
  test-3: {documents: 427, folder: *folder, files: *files}
  train-3: {documents: 3845, folder: *folder, files: *files}
  test-4: {documents: 427, folder: *folder, files: *files}
  train-4: {documents: 3845, folder: *folder, files: *files}
  test-5: {documents: 427, folder: *folder, files: *files}
  train-5: {documents: 3845, folder: *folder, files: *files}
  test-6: {documents: 427, folder: *folder, files: *files}
  train-6: {documents: 3845, folder: *folder, files: *files}
  test-7: {documents: 427, folder: *folder, files: *files}
  train-7: {documents: 3845, folder: *folder, files: *files}
  test-8: {documents: 427, folder: *folder, files: *files}
  train-8: {documents: 3845, folder: *folder, files: *files}
  test-9: {documents: 429, folder: *folder, files: *files}
  train-9: {documents: 3843, folder: *folder, files: *files}
