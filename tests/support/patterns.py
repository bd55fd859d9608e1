"""Named kinds of plane, for tests, fixtures and benchmarks. Also runs on Python 3.7."""

import numpy as np


def generate_distinct(rng, rows, columns):
    return rng.permutation(rows * columns).reshape(rows, columns) - rows * columns // 3


def generate_valid_region(rng, rows, columns):
    return np.outer(
        np.arange(rows) <= rng.randint(rows), np.arange(columns) <= rng.randint(columns)
    )


def generate_repeated_words(rng, rows, columns):
    table = rng.randn(12, 12)
    return table[rng.randint(12, size=rows)][:, rng.randint(12, size=columns)]


def generate_padded_norms(rng, rows, columns):
    is_valid = generate_valid_region(rng, rows, columns)
    return rng.rand(rows, 1) * is_valid[:, :1] + rng.rand(1, columns) * is_valid[:1]


def generate_depth_limit(rng, rows, columns):
    """Leaves each pivot only one larger cell, until the sort reaches its depth limit."""
    size = rows * columns
    values, order, begin = rng.randint(4, size=size), list(range(size)), 0
    for level in range(2 * (size.bit_length() - 1)):
        if size - begin <= 16:
            break
        second, middle = begin + 1, begin + (size - begin) // 2
        values[order[second]], values[order[middle]] = 200 - 2 * level, 199 - 2 * level
        order[begin], order[middle] = order[middle], order[begin]
        begin += 2
    return values.reshape(rows, columns)


def make_sampler(*values):
    return lambda rng, rows, columns: rng.choice(values, (rows, columns))


def generate_ascending(rng, rows, columns):
    return np.arange(rows * columns).reshape(rows, columns)


PATTERNS = {
    "distinct": generate_distinct,
    "normal": lambda rng, rows, columns: rng.randn(rows, columns),
    "half_values": lambda rng, rows, columns: rng.randn(rows, columns).astype("float16"),
    "levels": make_sampler(*range(8)),
    "constant": make_sampler(0.5),
    "zero_padded": lambda rng, *sides: rng.randn(*sides) * generate_valid_region(rng, *sides),
    "inf_padded": lambda rng, *sides: np.where(
        generate_valid_region(rng, *sides), rng.randn(*sides), -np.inf
    ),
    "padded_norms": generate_padded_norms,
    "repeated_words": generate_repeated_words,
    "rank_one": lambda rng, rows, columns: np.outer(rng.rand(rows) + 0.1, rng.rand(columns) + 0.1),
    "row_plus_column": lambda rng, rows, columns: np.add.outer(range(rows), range(columns)),
    "ascending": generate_ascending,
    "descending": lambda rng, *sides: -generate_ascending(rng, *sides),
    "depth_limit": generate_depth_limit,
    "infinities": make_sampler(-np.inf, -1, 0, 1, np.inf),
    "signed_zeros": make_sampler(0.0, -0.0, -0.0, 1),
}
# Each defeats a fast path: Suitor matching, the chain, the equal-key shortcut, or partitioning.
ADVERSARIAL = ["rank_one", "ascending", "row_plus_column", "constant", "levels", "depth_limit"]


def generate_cube(pattern, rng, batch, depth, rows, columns, axis=1, dtype="float32"):
    planes = [PATTERNS[pattern](rng, rows, columns) for _ in range(batch * depth)]
    stacked = np.array(planes, dtype).reshape(batch, depth, rows, columns)
    return np.ascontiguousarray(np.moveaxis(stacked, 1, axis))


def generate_case(pattern, rng, max_side=40):
    """An input, an axis and indexes."""
    batch, depth, axis = (int(n) for n in rng.randint(1, 4, size=3))
    rows, columns = (int(n) for n in rng.randint(1, max_side + 1, size=2))
    if rng.rand() < 0.3:
        columns = rows
    x = generate_cube(
        pattern, rng, batch, depth, rows, columns, axis, rng.choice(["float32", "float64"])
    )
    return x, axis, rng.randint(depth, size=rng.randint(1, 4)).tolist()


def generate_lengths(rng, x, axis):
    rows, columns = np.delete(x.shape, [0, axis])
    return np.stack([rng.randint(side + 1, size=len(x)) for side in (rows, columns)], 1)
