"""Runs out of memory at each allocation site, then shows that the process still works."""

import re
import resource
from pathlib import Path

import numpy as np
import paddle

import paddle_sfocus as sf

sf.set_num_threads(2)
# The caller's thread is still busy with the distinct plane, which needs no scratch, when a
# worker takes the tied one, which needs 200 MB.
planes = np.zeros((2, 1, 4096, 4096), "float32")
planes[0] = np.random.RandomState(0).permutation(2**24).reshape(4096, 4096)
cube, small = paddle.to_tensor(planes), paddle.to_tensor(planes[:1, :, :256, :256].repeat(8, 0))
tied, expected = cube[1], sf.greedy_match(small).tolist()
corners = paddle.ones([2, 2], "int64")

used = int(re.search(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
resource.setrlimit(resource.RLIMIT_AS, (used + (32 << 20), resource.RLIM_INFINITY))
for site, call in {
    "caller": lambda: sf.greedy_match(tied),
    "worker": lambda: sf.greedy_match(cube),
    "mask": lambda: sf.similarity_focus(cube, 1, [0], lengths=corners),
    "cube": lambda: sf.focus_cube(cube, 1, [0], lengths=corners),
}.items():
    try:
        call()
    except MemoryError:
        print(site)

# There is no room for this many stacks either.
sf.set_num_threads(64)
assert sf.greedy_match(small).tolist() == expected
