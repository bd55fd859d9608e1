"""Replaces a set of files together, or leaves them all as they were."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path


@contextlib.contextmanager
def replace_files(targets: Sequence[Path]) -> Iterator[list[Path]]:
    """Yields a staging path for each target, with the target's file name.

    If the block completes, each staged file replaces its target, and a target whose staged file
    was not created is deleted. After any exception, KeyboardInterrupt included, every target is
    unchanged.
    """
    # Resolved, so that a symbolic link keeps pointing at the new content.
    destinations = [target.resolve() for target in targets]
    for destination in filter(Path.is_dir, destinations):
        raise IsADirectoryError(f"cannot write {destination}: it is a directory")
    with contextlib.ExitStack() as stack:
        # Each is on its destination's file system, so that publishing is only a rename.
        staging_directories = {
            parent: stack.enter_context(
                tempfile.TemporaryDirectory(prefix=".staging-", dir=_find_existing_ancestor(parent))
            )
            for parent in {destination.parent for destination in destinations}
        }
        staged = [Path(staging_directories[path.parent], path.name) for path in destinations]
        try:
            yield staged
            for path in filter(Path.exists, staged):
                # A full disk may be reported only when the data is flushed.
                with path.open("rb") as file:
                    os.fsync(file.fileno())
        except OSError as error:
            if error.errno is None or (error.filename and ".staging-" not in str(error.filename)):
                raise
            raise OSError(error.errno, error.strerror, os.path.commonpath(destinations)) from None
        _publish(staged, destinations)


def _find_existing_ancestor(path: Path) -> Path:
    return next(ancestor for ancestor in (path, *path.parents) if ancestor.exists())


def _publish(staged: Sequence[Path], destinations: Sequence[Path]) -> None:
    started = []
    try:
        for index, (source, destination) in enumerate(zip(staged, destinations, strict=True)):
            destination.parent.mkdir(parents=True, exist_ok=True)
            backup = source.with_name(f".backup-{index}") if destination.exists() else None
            started.append((destination, backup))
            if backup:
                destination.replace(backup)
            if source.exists():
                source.replace(destination)
    except BaseException:
        for destination, backup in started:
            if backup is None:
                destination.unlink(missing_ok=True)
            elif backup.exists():
                backup.replace(destination)
        raise
