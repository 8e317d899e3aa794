"""Train a small model on labelled documents.

`run` takes the stages in order. `data` chooses the documents and their folds, `audit` checks the
labels, `plan` fits a preset to the time, and `measure` fits the heads to the data. `targets` and
`lessons` encode the records. Then the `candidates` compete: the linear `baselines`, and the network
in `neural`, which may learn from teachers. `tuning` scores each, and the best is written.
"""
