title: DCE
about: Combinations of any number of drugs, in a sentence with its paragraph
suite: biore
terms: No licence stated; its authors ask to be cited
credit: Tiktinsky et al. 2022, NAACL
reader: dce
tasks: {relations: dce}
source_key: sources
splits:
  test:
    documents: 272
    folder: allenai/drug-combo-extraction/219717e8c2f7139584c605e211acbd86b26c93dd/data
    files:
      final_test_set.jsonl: 8b893a8a10a7fe3205ffa52769bdcf330358aed709cb73ea9ae017cdef0570c4
  train:
    documents: 1362
    folder: allenai/drug-combo-extraction/219717e8c2f7139584c605e211acbd86b26c93dd/data
    files:
      final_train_set.jsonl: 001e8cd0fa1bf5e62c2778fb34a9ea970c44fc2f05549763bfe9c8dba405b1c7
