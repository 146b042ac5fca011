"""Lists what a program can use of the Peerlens in the working folder. `keep` stores the list of a release.

A line is a name with its parameters, a command's flag, or a route.
"""

import ast
import inspect
from argparse import _SubParsersAction
from importlib import import_module
from pathlib import Path

import django
from django.conf import settings
from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver


def names():
    for path in sorted(path for app in settings.OWN_APPS for path in Path(app).rglob("*.py")):
        if "migrations" in path.parts or path.stem in ("__main__", "wsgi", "settings"):
            continue
        module = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
        for name in _defined(ast.parse(path.read_text()).body):
            yield f"name {module}:{name} {' '.join(parameters(find(f'{module}:{name}')))}".strip()


def _defined(statements, inside_class=False):
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found = [node.name]
        elif isinstance(node, ast.Assign | ast.AnnAssign) and not inside_class:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            found = [part.id for target in targets for part in ast.walk(target) if isinstance(part, ast.Name)]
        else:
            continue
        for name in (name for name in found if not name.startswith("_") and name != "Meta"):
            yield name
            if isinstance(node, ast.ClassDef):
                yield from (f"{name}.{inner}" for inner in _defined(node.body, inside_class=True))


def find(path):
    module, _, name = path.partition(":")
    first, *rest = name.split(".")
    found = getattr(import_module(module), first)
    for attribute in rest:
        found = getattr(found, attribute)
    return found


def parameters(thing):
    """Such as `viewer words= * full`, where `=` marks a default."""
    if not inspect.isroutine(thing) and not inspect.isclass(thing) and not hasattr(thing, "__wrapped__"):
        return []
    try:
        signature = inspect.signature(thing)
    except (ValueError, TypeError):
        return []
    listed = []
    for each in signature.parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(word.startswith("*") for word in listed):
            listed.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        listed.append(stars + each.name + "=" * (each.default is not each.empty))
    return listed


def flags():
    for name, app in sorted(get_commands().items()):
        if app in settings.OWN_APPS:
            yield from _flags(name, load_command_class(app, name).create_parser("peerlens", name))


def _flags(command, parser):
    yield f"flag {command}"
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for name, inner in action.choices.items():
                yield from _flags(f"{command} {name}", inner)
        elif action.dest not in ("help", "version", "verbosity", "settings", "pythonpath", "traceback"):
            for flag in action.option_strings or [action.dest]:
                yield f"flag {command} {flag}"
                yield from (f"flag {command} {flag}={choice}" for choice in action.choices or ())


def routes(resolver=None, prefix="", namespace=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            inner = f"{entry.namespace}:" if entry.namespace else ""
            yield from routes(entry, prefix + str(entry.pattern), namespace + inner)
        else:
            for method in getattr(getattr(entry.callback, "cls", None), "operations", ["page"]):
                yield f"route {method} /{prefix}{entry.pattern} {namespace}{entry.name}"


if __name__ == "__main__":
    django.setup()
    print(*names(), *flags(), *routes(), sep="\n")
