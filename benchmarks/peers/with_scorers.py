"""nervaluate or seqeval on two CoNLL files: with_scorers.py NAME GOLD PREDICTIONS

Prints the strict micro F1, and the seconds that scoring took once the tags were in memory.
"""

import json
import sys
import time
from pathlib import Path

name, *files = sys.argv[1:]
gold, predicted = (
    [[line.split()[-1] for line in block.splitlines()] for block in text.strip().split("\n\n")]
    for text in (Path(file).read_text() for file in files)
)

if name == "seqeval":
    from seqeval.metrics import classification_report

    began = time.perf_counter()
    f1 = classification_report(gold, predicted, output_dict=True)["micro avg"]["f1-score"]
else:
    from nervaluate.evaluator import Evaluator

    began = time.perf_counter()
    types = sorted({tag[2:] for tags in gold for tag in tags if tag != "O"})
    f1 = Evaluator(gold, predicted, types, loader="list").evaluate()["overall"]["strict"].f1
print(json.dumps({"f1": 100 * f1, "seconds": time.perf_counter() - began}))
