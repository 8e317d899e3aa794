"""Every public function and class has an example in its docstring, and the example runs."""

import doctest
import inspect
import shutil

import pytest

import spanwise
from support import ROOT

PUBLIC = [
    pytest.param(name, marks=[pytest.mark.training] * (name == "train"))
    for name in spanwise.__all__
    if name != "__version__"
]


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name):
    shutil.copytree(ROOT / "examples", "examples")
    public = getattr(spanwise, name)
    assert ">>>" in public.__doc__
    names = {"spanwise": spanwise, name: public}
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for example in doctest.DocTestFinder().find(public, name, inspect.getmodule(public), names):
        runner.run(example)
    assert (runner.failures, runner.tries > 0) == (0, True)
