"""fluid.io.DataLoader and PyReader. Batches are produced on demand, with no prefetching thread."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import paddle
from paddle.utils import unique_name

from .._compat import old_ir
from .._compat.old_ir import Program, Variable
from . import _graph, _unsupported

__all__ = ["DataLoader", "PyReader"]

Reader = Callable[[], Iterable[Any]]
# The non-iterable loaders, by the name of the variable that marks their program and its clones.
_program_loaders: weakref.WeakValueDictionary[str, DataLoader] = weakref.WeakValueDictionary()


def require_one_place(places: Any) -> None:
    if isinstance(places, (list, tuple)) and len(places) > 1:
        _unsupported.raise_unsupported(f"running on {len(places)} places")


class DataLoader:
    def __init__(
        self, feed_list: Sequence[Variable] | None, iterable: bool, return_list: bool
    ) -> None:
        self._is_eager = _graph.in_dygraph_guard.get()
        if not feed_list and not self._is_eager:
            raise ValueError("in a static graph, a DataLoader requires feed_list")
        self._feed_list, self._return_list, self.iterable = (
            list(feed_list or []),
            return_list,
            iterable,
        )
        self._reader: Reader | None = None
        self._batches: Iterator[Any] | None = None
        if not iterable and not self._is_eager:
            marker = _graph.create_variable(unique_name.generate(f"loader_{id(self)}"), "bool")
            _program_loaders[marker.name] = self

    @staticmethod
    def from_generator(
        feed_list: Sequence[Variable] | None = None,
        capacity: int | None = None,
        use_double_buffer: bool = True,
        iterable: bool = True,
        return_list: bool = False,
        use_multiprocess: bool = False,
        drop_last: bool = True,
    ) -> DataLoader:
        """`drop_last` concerns batches that do not fill several places, so it has no effect."""
        return DataLoader(feed_list, iterable, return_list)

    def set_batch_generator(self, reader: Reader, places: Any = None) -> DataLoader:
        require_one_place(places)
        self._reader = reader
        return self

    def set_sample_list_generator(self, reader: Reader, places: Any = None) -> DataLoader:
        def convert_samples(samples: Sequence[Any]) -> list[Any]:
            if self._is_eager:
                return [np.array(field) for field in zip(*samples, strict=True)]
            feed = old_ir.DataFeeder(self._feed_list, paddle.CPUPlace()).feed(samples)
            return [feed[variable.name] for variable in self._feed_list]

        return self.set_batch_generator(lambda: map(convert_samples, reader()), places)

    def set_sample_generator(
        self, reader: Reader, batch_size: int, drop_last: bool = True, places: Any = None
    ) -> DataLoader:
        return self.set_sample_list_generator(paddle.batch(reader, batch_size, drop_last), places)

    def _generate_feeds(self) -> Iterator[Any]:
        if self._reader is None:
            raise RuntimeError("the DataLoader has no data source; set a generator first")
        for batch in self._reader():
            if self._is_eager:
                yield [paddle.to_tensor(np.array(value)) for value in batch]
            else:
                yield {
                    variable.name: convert_to_lod_tensor(value)
                    for variable, value in zip(self._feed_list, batch, strict=True)
                }

    def __iter__(self) -> Iterator[Any]:
        for feed in self._generate_feeds():
            # A static graph's batch is a list with one entry for each place.
            yield feed if self._is_eager else [list(feed.values()) if self._return_list else feed]

    __call__ = __iter__

    def start(self) -> None:
        self._batches = self._generate_feeds()

    def reset(self) -> None:
        self._batches = None


class PyReader(DataLoader):
    def __init__(
        self,
        feed_list: Sequence[Variable] | None = None,
        capacity: int | None = None,
        use_double_buffer: bool = True,
        iterable: bool = True,
        return_list: bool = False,
    ) -> None:
        super().__init__(feed_list, iterable, return_list)

    decorate_batch_generator = DataLoader.set_batch_generator
    decorate_sample_list_generator = DataLoader.set_sample_list_generator

    def decorate_sample_generator(
        self, sample_generator: Reader, batch_size: int, drop_last: bool = True, places: Any = None
    ) -> None:
        self.set_sample_generator(sample_generator, batch_size, drop_last, places)


def convert_to_lod_tensor(value: Any) -> Any:
    if isinstance(value, old_ir.LoDTensor):
        return value
    tensor = old_ir.LoDTensor()
    tensor.set(np.asarray(value), paddle.CPUPlace())
    return tensor


def read_program_feed(program: Program) -> dict[str, Any]:
    """Returns the next batch of each started non-iterable loader of `program`."""
    feed = {}
    for name, loader in list(_program_loaders.items()):
        if loader._batches is not None and program.global_block().has_var(name):
            if (batch := next(loader._batches, None)) is None:
                raise old_ir.EOFException("the DataLoader has no more batches")
            feed.update(batch)
    return feed


_unsupported.install_unsupported_hook(__name__)
