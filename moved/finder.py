"""The import hook behind the table of moved names."""

import importlib.util
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from operator import attrgetter
from types import FunctionType, ModuleType
from typing import Any

from moved.table import MOVED

_NAMES = [old.partition(":") for old in MOVED if ":" in old]
_MODULES_THAT_LOST_A_NAME = {module for module, _, _ in _NAMES}


def new_module_name(name: str) -> str | None:
    """Where a module has gone, on its own or with its package. None if it has not moved."""
    if name in MOVED:
        return MOVED[name]
    package, _, last = name.rpartition(".")
    new_package = new_module_name(package) if package else None
    return f"{new_package}.{last}" if new_package else None


class MovedNameFinder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if new_name := new_module_name(name):
            found = importlib.util.find_spec(new_name)
            is_package = bool(found and found.submodule_search_locations)
            return found and ModuleSpec(name, _WithOldNames(None), is_package=is_package)
        if name in _MODULES_THAT_LOST_A_NAME and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _WithOldNames(spec.loader)
            return spec
        return None


class _WithOldNames(Loader):
    """Loads a module that also answers to its old names. One that has moved has no `loader`, and no code."""

    def __init__(self, loader: Loader | None) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)  # such as `get_source`, for tracebacks

    def exec_module(self, module: ModuleType) -> None:
        if self._loader:
            self._loader.exec_module(module)
        vars(module)["__getattr__"] = lambda name: _find(module.__name__, name)
        for owner, _, path in _NAMES:
            if owner == module.__name__ and "." in path:
                class_name, _, old = path.partition(".")
                _keep_attribute(getattr(module, class_name), old, MOVED[f"{owner}:{path}"])


def _keep_attribute(owner: type, old: str, new: str) -> None:
    method = getattr(owner, new, None)
    setattr(owner, old, method if isinstance(method, FunctionType) else property(attrgetter(new)))


def _find(module: str, name: str) -> Any:
    if moved := MOVED.get(f"{module}:{name}"):
        home, _, new_name = moved.partition(":")
        return getattr(importlib.import_module(home), new_name)
    if new_name_of_module := new_module_name(module):
        home_module = importlib.import_module(new_name_of_module)
        if name == "__all__":
            old_names = (path for owner, _, path in _NAMES if owner == module and "." not in path)
            return [*(each for each in vars(home_module) if not each.startswith("_")), *old_names]
        value = getattr(home_module, name)
        # A submodule must come by its own old path, or it would lack its old names.
        is_submodule = isinstance(value, ModuleType) and value.__name__ == f"{new_name_of_module}.{name}"
        return importlib.import_module(f"{module}.{name}") if is_submodule else value
    raise AttributeError(f"module {module!r} has no attribute {name!r}")
