"""docs/python.md is the promise, and the code keeps it."""

import inspect
import re
from importlib import import_module

import pytest

from tests.support.manual import PAGES, ROOT


def promised():
    """For each package, each name as the page spells it, with its members."""
    packages = {}
    for section in (ROOT / "docs/python.md").read_text().split("\n## `")[1:]:
        packages[section.partition("`")[0]] = {
            name: re.findall(r"`(.+?)`", members) if members.startswith("`") else []
            for names, members in re.findall(r"^\| (`.*`) \| (.*) \|$", section, re.MULTILINE)
            for name in re.findall(r"`(.+?)`", names)
        }
    return packages


PROMISED = promised()
ROWS = [(package, name) for package, names in PROMISED.items() for name in names]


def bare(spelling):
    return spelling.removeprefix("await ").partition("(")[0]


def spelled(name, function):
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    arguments = re.sub(r"<function .*?>", "...", str(inspect.Signature(parameters)))
    awaited = "await " if inspect.iscoroutinefunction(function) else ""
    return awaited + name + arguments.replace("'", '"')


def has_attribute(kind, name):
    if hasattr(kind, name):
        return not inspect.isroutine(getattr(kind, name))
    if name in getattr(kind, "__dataclass_fields__", ()):
        return True
    ours = [base for base in kind.__mro__ if base.__module__.startswith("greekholdem")]
    assignment = rf"^ +self\.{name}(: .+)? = "
    return any(re.search(assignment, inspect.getsource(base), re.MULTILINE) for base in ours)


@pytest.mark.parametrize("package", ["greekholdem.client", "greekholdem.stack"])
def test_a_public_package_offers_exactly_the_names_on_the_page(package):
    assert sorted(map(bare, PROMISED[package])) == sorted(import_module(package).__all__)


@pytest.mark.parametrize(("package", "name"), ROWS, ids=[bare(name) for _, name in ROWS])
def test_a_name_has_the_members_and_arguments_on_the_page(package, name):
    thing = getattr(import_module(package), bare(name))
    if "(" in name:
        assert spelled(bare(name), thing) == name
    for member in PROMISED[package][name]:
        if "(" in member:
            assert spelled(bare(member), getattr(thing, bare(member))) == member
        else:
            assert has_attribute(thing, member), member


def test_every_call_of_the_sdk_is_on_the_page():
    sdk = import_module("greekholdem.client")
    unlisted = {
        f"{kind.__name__}.{call}"
        for name, members in PROMISED[sdk.__name__].items()
        if (kind := getattr(sdk, bare(name))).__module__.startswith(sdk.__name__)
        for call, _ in inspect.getmembers(kind, inspect.isfunction)
        if not call.startswith("_") and call not in map(bare, members)
    }
    assert unlisted == {"Integrity.report", "PlayerData.export_lines", "Seen.check"}


def test_docs_and_examples_import_only_public_names():
    text = "\n".join(path.read_text("utf-8") for path in (*PAGES, *ROOT.glob("examples/*.py")))
    imported = {
        (package, name)
        for package, names in re.findall(r"from (greekholdem\S*) import (\([^)]*\)|.*)", text)
        for name in re.findall(r"\w+", names)
        if not package.startswith("greekholdem.v1")
    }
    assert ("greekholdem.client", "Client") in imported
    assert imported <= {(package, bare(name)) for package, name in ROWS}
    assert not re.search(r"\bimport greekholdem", text)
