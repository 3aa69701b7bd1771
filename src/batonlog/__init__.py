"""An event-sourced audit log for agent and CI pipelines.

The names in `__all__` are the public Python API. Every module under `batonlog` is private.
"""

import os

TYPE_CHECKING = False  # Importing `typing` for it would slow every hook.
if TYPE_CHECKING:
    from batonlog.api.log import Log
    from batonlog.api.run import Run
    from batonlog.api.task import Task
    from batonlog.domain.errors import BadInput, BatonlogError, Refused, StoreError

__all__ = ["BadInput", "BatonlogError", "Log", "Refused", "Run", "StoreError", "Task"]
__version__: str

# Where git checks links out as plain files (Windows), the layers are found at the repository root.
if os.path.isfile(os.path.join(__path__[0], "domain")):
    __path__.append(os.path.dirname(os.path.dirname(__path__[0])))

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """The API loads on first use, so that the command line pays only for what it needs."""
        if name not in __dir__():
            raise AttributeError(f"module 'batonlog' has no attribute {name!r}")
        from importlib import import_module

        if name == "__version__":
            return import_module("batonlog.version").VERSION
        module = f"api.{name.lower()}" if name in ("Log", "Run", "Task") else "domain.errors"
        return getattr(import_module(f"batonlog.{module}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
