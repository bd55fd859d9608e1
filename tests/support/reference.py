"""A direct implementation of the semantics. Ties fall in row-major order, as with ties="first"."""

import numpy as np


def compute_match(plane):
    """Returns the matched column of each row, or -1."""
    columns = np.full(len(plane), -1)
    values = np.where(np.isnan(plane), -np.inf, plane)
    for cell in np.argsort(-values, axis=None, kind="stable"):
        row, column = divmod(cell, plane.shape[1])
        if columns[row] < 0 and column not in columns:
            columns[row] = column
    return columns


def apply_to_valid_region(function, x, axis, lengths):
    """Applies a function of one-sample cubes to the valid part of each sample; the rest is 0."""
    result = np.zeros_like(x)
    for sample, (rows, columns) in enumerate(lengths):
        crop = [slice(rows), slice(columns)]
        crop.insert(axis - 1, slice(None))
        if rows and columns:
            result[sample][tuple(crop)] = function(x[sample][tuple(crop)][None])[0]
    return result


def compute_mask(x, axis, indexes):
    result = np.zeros_like(x)
    for planes, mask in zip(np.moveaxis(x, axis, 1), np.moveaxis(result, axis, 1), strict=True):
        for index in indexes:
            for row, column in enumerate(compute_match(planes[index])):
                if column >= 0:
                    mask[:, row, column] = 1
    return result
