"""Checks the CUDA kernels on a real GPU, then times them. Needs only nvcc and NumPy."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import timing
import workloads

# isort: split
import native_build


def build(directory, name):
    source = native_build.NATIVE / name
    return native_build.build_with_nvcc(Path(directory), source, "-arch=native", "-lineinfo")


def time_row(program, x, axis, indexes):
    """Seconds for the original's path and for candidate, whose masks the program compares."""
    file = program.with_name("input")
    x.tofile(file)
    arguments = map(str, [program, file, x.itemsize, axis, *x.shape, *indexes])
    return list(map(float, subprocess.check_output(list(arguments)).split()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    workloads.add_arguments(parser)
    parser.add_argument("--sanitize", action="store_true", help="also run compute-sanitizer")
    parser.add_argument("--huge", action="store_true", help="also check 2³² elements; takes 20 GB")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        fuzzer, timer = build(directory, "fuzz_cuda.cc"), build(directory, "time_cuda.cc")
        subprocess.run([fuzzer, str(arguments.seed), "2000"], check=True)
        for tool in ["memcheck", "racecheck", "synccheck"] * arguments.sanitize:
            sanitizer = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1"]
            subprocess.run([*sanitizer, fuzzer, str(arguments.seed), "64"], check=True)
        if arguments.huge:
            subprocess.run([build(directory, "repeat_cuda.cc"), str(2**32)], check=True)

        timing.print_header("Row", "Via the host", "Ours", "Speed-up")
        for name, *call in workloads.select_workloads(arguments):
            old, new = time_row(timer, *call)
            timing.print_row(
                name,
                *map(timing.format_duration, (old, new)),
                f"{old / new:.3g}x",
            )


if __name__ == "__main__":
    main()
