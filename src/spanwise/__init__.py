"""Say what to extract, run any model, and get every mention back with its offsets.

`__init__.pyi` lists the public names, which are imported on first use. All else is internal.
"""

import lazy_loader

from spanwise.core import hooks as _hooks

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _load_display() -> _hooks.DisplayHooks:
    from spanwise.display import hooks

    return hooks


_hooks.load_display = _load_display
