"""Run a command, and print its output, times and peak memory as JSON.

A process's peak memory starts from its parent's. So the parent must be as small as this one is.
"""

import json
import resource
import subprocess
import sys
import time

began = time.perf_counter()
output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
seconds, usage = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([output, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024]))
