"""What a release offered keeps working. `surface.txt` gains lines, and never loses one."""

import inspect
from pathlib import Path
from typing import get_origin

import typer
from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel

import kaiverse
from kaiverse import evals, server, testing
from kaiverse.cli import app
from kaiverse.memory.memory import Memory
from kaiverse.settings import Settings
from kaiverse.world.characters.character import Flags

PINNED = Path(__file__).with_name("surface.txt")


def parameters(name, function):
    yield f"python {name}"
    for at, it in enumerate(inspect.signature(function).parameters.values()):
        if it.name != "self" and it.kind is not it.VAR_KEYWORD:
            place = "keyword" if it.kind is it.KEYWORD_ONLY else at
            yield f"python {name}({it.name}: {place}, {'required' if it.default is it.empty else 'optional'})"


def members(name, thing):
    if get_origin(thing):
        yield f"python {name}"
    elif not inspect.isclass(thing):
        yield from parameters(name, thing)
    elif issubclass(thing, BaseChatModel):  # The rest of its fields are LangChain's.
        yield from (f"field {name}.{field}" for field in thing.__annotations__)
    elif issubclass(thing, BaseModel):
        yield from (f"field {name}.{field}" for field in thing.model_fields)
    else:
        yield f"python {name}"
        for key, member in vars(thing).items():
            if inspect.isfunction(member) and (key == "__init__" or not key.startswith("_")):
                yield from parameters(f"{name}.{key}", member)
            elif not key.startswith("_"):
                yield f"python {name}.{key}"


def commands(name, command):
    yield f"command {name}"
    yield from (f"command {name} {flag}" for option in command.params for flag in option.opts)
    for key, below in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {key}", below)


def routes(api):
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            route = f"route {method.upper()} {path}"
            yield route
            yield from (f"{route} {it['name']}" for it in operation.get("parameters", []))
            for body in operation.get("requestBody", {}).get("content", {}).values():
                if "$ref" in body["schema"]:  # A resident's sheet has the fields of Character.
                    schema = api["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]
                    yield from (f"{route} {field}" for field in schema["properties"])


def surface(universe):
    for module in (kaiverse, evals, server, testing):
        for name in module.__all__:
            yield from members(f"{module.__name__}.{name}", getattr(module, name))
    yield from members("Resident.memory", Memory)
    yield from (f"setting {key}" for key in Settings.model_fields)
    yield from (f"flag {key}" for key in Flags.model_fields)
    yield from commands("kaiverse", typer.main.get_command(app))
    yield from routes(server.create_app(universe).openapi())


def test_the_public_surface_is_the_pinned_one(open_universe):
    offered, pinned = set(surface(open_universe())), set(PINNED.read_text().splitlines())
    assert sorted(pinned - offered) == [], "A released part is gone."
    assert sorted(offered - pinned) == [], "Add these lines to surface.txt, if they are meant to be public."
