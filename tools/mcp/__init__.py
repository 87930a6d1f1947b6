"""Tools from MCP servers. This module has a server's settings. The others need the `mcp` extra."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class McpServer(BaseModel):
    """An MCP server: a command to start, or the URL of one that is running."""

    model_config = ConfigDict(extra="forbid")

    command: str | None = Field(None, description="The program of a stdio server. It starts in the home.")
    args: list[str] = Field(default_factory=list, description="The program's arguments.")
    env: dict[str, str] | None = Field(None, description="Variables for the program.")
    url: str | None = Field(None, description="The address of a streamable HTTP server.")
    headers: dict[str, str] | None = Field(None, description="Headers to send to it.")
    prefix: str = Field("", pattern=r"^[\w.-]*$", description="Put before the name of each of its tools.")
    tools: list[str] | None = Field(None, description="Take only these tools. A * stands for any letters.")
    exclude: list[str] = Field(default_factory=list, description="Leave out these tools.")

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("give either command or url")
        return self

    def admits(self, name: str) -> bool:
        wanted = self.tools is None or any(fnmatchcase(name, it) for it in self.tools)
        return wanted and not any(fnmatchcase(name, it) for it in self.exclude)

    def session_settings(self, home: Path) -> Any:
        if self.url:
            return {"transport": "streamable_http", "url": self.url, "headers": self.headers}
        return {
            "transport": "stdio",
            "command": self.command,
            "args": self.args,
            "env": self.env,
            "cwd": home,
        }
