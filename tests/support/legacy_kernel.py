"""The original kernel, live in a Paddle 2.6.2 process that SFOCUS_ORIGINAL_PYTHON names."""

import os
import pickle
import subprocess
import sys
import threading
import timeit
import zlib  # noqa: F401 (Paddle 2.6.2 breaks it unless it is loaded first)

import numpy as np

PYTHON = os.environ.get("SFOCUS_ORIGINAL_PYTHON")
SKIP_REASON = "set SFOCUS_ORIGINAL_PYTHON to a Python that has paddlepaddle==2.6.2"
TIMEOUT_SECONDS = 120


def measure_seconds_per_call(call, duration=0.02):
    first_duration = timeit.timeit(call, number=1)
    if first_duration > duration:
        return first_duration
    call_count = max(1, int(duration / timeit.timeit(call, number=1)))
    return timeit.timeit(call, number=call_count) / call_count


class LegacyKernelClient:
    def __init__(self):
        self.process = subprocess.Popen(
            [PYTHON, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=TIMEOUT_SECONDS)
        finally:
            self.process.kill()

    def send_request(self, *request):
        # Killing a server that hangs closes its pipes, which makes the calls below raise.
        watchdog = threading.Timer(TIMEOUT_SECONDS, self.process.kill)
        watchdog.start()
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        finally:
            watchdog.cancel()

    def compute_mask(self, x, axis, indexes):
        """Also makes this the input that measure_seconds() times."""
        mask_bytes = self.send_request("load", x.tobytes(), x.dtype.name, x.shape, axis, indexes)
        return np.frombuffer(mask_bytes, bool).reshape(x.shape).astype(x.dtype)

    def measure_seconds(self, operator="similarity_focus", duration=0.02):
        return self.send_request("time", operator, duration)


class LegacyKernelServer:
    def __init__(self):
        import paddle

        assert paddle.__version__ == "2.6.2", SKIP_REASON
        self.to_tensor, self.operators = paddle.to_tensor, paddle._legacy_C_ops

    def load(self, data, dtype, shape, axis, indexes):
        self.array, self.axis, self.indexes = (
            np.frombuffer(data, dtype).reshape(shape),
            axis,
            indexes,
        )
        return self.similarity_focus()().numpy().astype(bool).tobytes()

    def time(self, operator, duration):
        return measure_seconds_per_call(getattr(self, operator)(), duration)

    def similarity_focus(self):
        x, axis, indexes = self.to_tensor(self.array), self.axis, self.indexes
        kernel = self.operators.similarity_focus
        return lambda: kernel(x, "axis", axis, "indexes", indexes)

    def bipartite_match(self):
        """One call for all chosen planes, shifted because it ignores all but positive scores."""
        planes = np.moveaxis(self.array, self.axis, 1)[:, self.indexes]
        scores = self.to_tensor((planes - planes.min() + 1).reshape(-1, planes.shape[3]))
        scores.get_tensor().set_lod([list(range(0, len(scores) + 1, planes.shape[2]))])
        return lambda: self.operators.bipartite_match(scores, "match_type", "bipartite")


if __name__ == "__main__":
    server = LegacyKernelServer()
    while sys.stdin.buffer.peek(1):
        method, *arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(getattr(server, method)(*arguments), sys.stdout.buffer)
        sys.stdout.flush()
