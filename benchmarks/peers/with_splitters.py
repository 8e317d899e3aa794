"""A library's sentence starts in a JSON list of texts: with_splitters.py NAME FILE"""

import json
import sys
from pathlib import Path

name, file = sys.argv[1:]
texts = json.loads(Path(file).read_bytes())

if name == "sentencex":
    from sentencex import get_sentence_boundaries

    found = [[each["start_index"] for each in get_sentence_boundaries("en", t)] for t in texts]
elif name == "blingfire":
    from blingfire import text_to_sentences_and_offsets

    found = [[start for start, _ in text_to_sentences_and_offsets(text)[1]] for text in texts]
else:
    from pysbd import Segmenter

    found = [[each.start for each in Segmenter(char_span=True).segment(text)] for text in texts]
print(json.dumps(found))
