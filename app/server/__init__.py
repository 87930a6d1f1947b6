"""Serve a universe over HTTP: the agent API, an OpenAI-compatible API and the dashboard."""

from kaiverse.server.application import create_app, serve

__all__ = ["create_app", "serve"]
