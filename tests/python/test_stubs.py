"""The type stubs describe the extension module as it is."""

import ast
from pathlib import Path

import pytest

from kiln import _kiln

# What stubtest says of any nanobind module, whose functions and classes have types of their own.
NANOBIND_NOISE = (
    "is not a function",
    "metaclass differs",
    "stub is a staticmethod but runtime is not",
    '__init__ is inconsistent, stub does not have *args parameter "args"',
)


def test_stubtest_finds_every_name_on_both_sides(run_python):
    pytest.importorskip("mypy")
    report = run_python("""
        from mypy import stubtest
        stubtest.test_stubs(stubtest.parse_options(["kiln", "--concise"]))
    """)
    assert [line for line in report.splitlines() if not line.endswith(NANOBIND_NOISE)] == []


def declared_functions(node, owner):
    for child in node.body:
        if isinstance(child, ast.ClassDef) and not child.name.startswith("_"):
            yield from declared_functions(child, getattr(owner, child.name))
        elif isinstance(child, ast.FunctionDef):
            yield child, getattr(owner, child.name)


def keywords(function):
    """The names that may be passed as keywords, and how many have defaults."""
    names = [arg.arg for arg in function.args.args + function.args.kwonlyargs if arg.arg != "self"]
    return names, len(function.args.defaults) + sum(map(bool, function.args.kw_defaults))


def test_parameters_match():
    """stubtest cannot see the signatures of nanobind's functions."""
    stub = ast.parse(Path(_kiln.__file__).with_name("_kiln.pyi").read_text())
    compared = 0
    for declared, actual in declared_functions(stub, _kiln):
        overloads = [
            ast.parse(text.replace("\\", "").replace("= =", "= ") + ": ...").body[0]
            for text, *_ in getattr(actual, "__nb_signature__", ())
        ]
        if overloads:
            assert keywords(declared) in map(keywords, overloads), declared.name
            compared += 1
    assert compared > 40
