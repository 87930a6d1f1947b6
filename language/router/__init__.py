"""Decide whether a message is about the resident itself (SELF) or about anything else (WORLD)."""

from kaiverse.base.transcript import Label
from kaiverse.language.router.labels import Route, Topic
from kaiverse.language.router.routing import Router

__all__ = ["Label", "Route", "Router", "Topic"]
