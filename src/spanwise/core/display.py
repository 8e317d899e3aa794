"""The hook by which a notebook shows a result."""

from importlib import import_module


def in_notebook(shown: object) -> str:
    """The one call upwards through the layers, made only when a notebook asks."""
    return str(import_module("spanwise.report.pages.notebook").display(shown)._repr_html_())
