"""Gilda: with_gilda.py JOB

JOB is a JSON file with `names` (each a name, its id and its status) and `mentions`.
Prints the best id of each mention, and the seconds that loading and grounding took.
"""

import json
import sys
import time
from pathlib import Path

from gilda import Grounder, Term
from gilda.process import normalize

job = json.loads(Path(sys.argv[1]).read_bytes())
began = time.perf_counter()
terms = [
    Term(normalize(name), name, "OURS", concept, name, status, "ours")
    for name, concept, status in job["names"]
    if normalize(name)
]
grounder = Grounder(terms)
loaded = time.perf_counter()
found = [
    matches[0].term.id if (matches := grounder.ground(each)) else None for each in job["mentions"]
]
print(json.dumps({"found": found, "load": loaded - began, "link": time.perf_counter() - loaded}))
