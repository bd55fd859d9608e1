"""Errors for the names and arguments that the shim does not cover."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from importlib.abc import MetaPathFinder
from types import ModuleType
from typing import Any, NoReturn

SHIM_PACKAGE = __name__.rpartition(".")[0]


def format_unsupported_message(name: str) -> str:
    return (
        f"{name.replace(SHIM_PACKAGE, 'fluid')} is outside the paddle_sfocus fluid shim; "
        "see docs/shim.md in paddle_sfocus for what to use"
    )


def raise_unsupported(name: str) -> NoReturn:
    raise NotImplementedError(format_unsupported_message(name))


def require_default_arguments(function_name: str, **values_and_defaults: tuple[Any, Any]) -> None:
    for argument, (value, default) in values_and_defaults.items():
        if value is not default and (default is None or value != default):
            raise_unsupported(f"{function_name}({argument}={value!r})")


def install_unsupported_hook(module_name: str) -> None:
    """Makes each name that the module lacks raise an error that refers to the documentation."""

    def raise_attribute_error(attribute: str) -> NoReturn:
        raise AttributeError(format_unsupported_message(f"{module_name}.{attribute}"))

    namespace = vars(sys.modules[module_name])
    namespace["__getattr__"] = raise_attribute_error
    # `from module import x` suppresses that error. For a package, it then consults the finder.
    namespace.setdefault("__path__", [])


def create_alias_module(module_name: str, source_name: str, names: Iterable[str]) -> ModuleType:
    """Creates a module of names that fluid exported from more than one module."""
    module = sys.modules[module_name] = ModuleType(module_name)
    vars(module).update({name: getattr(sys.modules[source_name], name) for name in names})
    install_unsupported_hook(module_name)
    return module


class UnsupportedModuleFinder(MetaPathFinder):
    """Last in sys.meta_path, so it sees only modules that do not exist."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name.startswith((f"{SHIM_PACKAGE}.", "paddle.fluid.")):
            raise ImportError(format_unsupported_message(name), name=name)


sys.meta_path.append(UnsupportedModuleFinder())
