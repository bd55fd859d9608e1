"""The benchmark's inputs."""

import numpy as np

INDEXES_0_3, INDEXES_9_10, FOUR_INDEXES = [0, 3], [9, 10], [0, 2, 7, 9]


def generate_padded_cube(rng):
    """What a pairwise word interaction model feeds the operator, and the sentences' lengths."""
    lengths = np.clip(np.round(rng.gamma(8, 1.25, (128, 2))), 3, 23).astype("int64")
    states = (
        rng.normal(0.3, 1, (2, 128, 48, 24)) * (np.arange(48) < lengths.T[..., None])[..., None]
    )
    a, b = states.astype("float32")
    x = rng.normal(size=(128, 12, 48, 48)).astype("float32")
    norms = np.linalg.norm(a, axis=2)[:, :, None] * np.linalg.norm(b, axis=2)[:, None]
    x[:, 9] = a @ b.transpose(0, 2, 1) / (norms + 1e-12)
    x[:, 10] = np.linalg.norm(a[:, :, None] + b[:, None], axis=3)
    return x, lengths


def generate_documents(rng, batch_size, length):
    """Cosines of static word vectors, for words drawn by Zipf's law."""
    vectors = rng.normal(size=(3000, 50)).astype("float32")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    weights = 1 / np.arange(1, 3001)
    rows, columns = rng.choice(3000, (2, batch_size, length), p=weights / weights.sum())
    return (vectors @ vectors.T)[rows[:, None, :, None], columns[:, None, None, :]]


def truncate_to_bfloat16(x):
    return (x.view("uint32") & 0xFFFF0000).view("float32")


def generate_workloads(seed, real=None):
    """Yields the name, input, axis and indexes of each row."""
    rng = np.random.default_rng(seed)

    def normal(*shape):
        return rng.normal(size=shape).astype("float32")

    if real:
        yield "sick", np.load(real)["sick.x"][:128], 1, [1, 2]
    yield "padded", generate_padded_cube(rng)[0], 1, INDEXES_9_10
    yield "levels", rng.integers(8, size=(64, 4, 48, 48)).astype("float32"), 1, INDEXES_0_3
    yield "distinct", normal(128, 12, 48, 48), 1, INDEXES_9_10
    yield "float64", rng.normal(size=(64, 12, 48, 48)), 1, INDEXES_9_10
    yield "axis2", normal(64, 48, 13, 48), 2, FOUR_INDEXES
    yield "axis3", normal(64, 48, 48, 13), 3, FOUR_INDEXES
    attention = normal(4, 4, 512, 512)
    yield "attention", attention, 1, INDEXES_0_3
    yield "half_values", attention.astype("float16").astype("float32"), 1, INDEXES_0_3
    yield "one_plane", normal(1, 1, 2048, 2048), 1, [0]
    factors = rng.uniform(0.1, 1, (2, 8, 1, 256)).astype("float32")
    yield "rank_one", factors[0, ..., None] * factors[1, :, :, None], 1, [0]
    yield "one_sample", normal(1, 13, 32, 32), 1, INDEXES_9_10
    yield "documents", generate_documents(rng, 8, 512), 1, [0]
    yield "long_document", generate_documents(rng, 1, 2048), 1, [0]
    yield "bfloat_128", truncate_to_bfloat16(normal(64, 4, 128, 128)), 1, INDEXES_0_3
    yield "bfloat_2048", truncate_to_bfloat16(normal(1, 1, 2048, 2048)), 1, [0]
    angles = np.linspace(0, 6, 1024, dtype="float32")
    yield "smooth", np.round(200 * np.outer(np.sin(angles), np.cos(angles)))[None, None], 1, [0]
    yield "small_planes", normal(16384, 2, 4, 4), 1, [0]
    yield "small_ties", np.round(2 * normal(4096, 2, 8, 8)), 1, [0, 1]
    yield "tiny", normal(2, 3, 2, 2), 1, [0]


def add_arguments(parser):
    parser.add_argument("--real", help="an .npz file whose array sick.x holds real sentence pairs")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rows", nargs="+", help="only these rows")


def select_workloads(arguments):
    workloads = generate_workloads(arguments.seed, arguments.real)
    return (workload for workload in workloads if workload[0] in (arguments.rows or workload[:1]))
