"""Uses the operator in DataLoader workers after the parent has: loader_workers.py fork|spawn"""

import multiprocessing
import sys

import numpy as np
import paddle

import paddle_sfocus as sf


def compute_mask(index):
    """Large enough to use threads wherever they are allowed."""
    x = np.random.RandomState(index).randint(8, size=(32, 2, 48, 48)).astype("float32")
    return sf.similarity_focus(paddle.to_tensor(x, place="cpu"), 1, [0, 1]).numpy()


class Masks(paddle.io.Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return compute_mask(index), np.int64(sf.get_num_threads())


if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    expected = [compute_mask(index) for index in range(len(Masks()))]
    loader = paddle.io.DataLoader(Masks(), num_workers=2, use_shared_memory=False)
    for (masks, threads), expected_mask in zip(loader, expected, strict=True):
        np.testing.assert_array_equal(masks[0].numpy(), expected_mask)
        print(threads.item())
