"""Train a small model on labelled documents.

`run` takes the stages in order. `data` chooses the documents, `measure` fits the heads to them, and
`targets` encodes their records. The network then learns on a `schedule`, and `tuning` chooses its
checkpoint and thresholds. Only `run` and `neural` need PyTorch.
"""
