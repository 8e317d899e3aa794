"""Run an ONNX graph on the ready-made batches in batches.npz, with a thread for each CPU.

with_onnx.py GRAPH COPIES
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
options.enable_mem_pattern = False
session = onnxruntime.InferenceSession(sys.argv[1], options)
batches = list(np.load("batches.npz").values()) * int(sys.argv[2])

began = time.perf_counter()
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
    for _ in threads.map(lambda tokens: session.run(None, {"tokens": tokens}), batches):
        pass
print(time.perf_counter() - began)
