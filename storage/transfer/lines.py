"""A whole home as JSON Lines, and back: a header, then a line for each row of the record and each file.

Vectors, postings and the docs index are left out. They are made again on import, by that home's encoder.
"""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from kaiverse.storage.cells.cell import Region

DERIVED = ("shelves", "postings", "documents", "fits")
OWN_META = ("format", "encoder", "dimensions", "index", "erased", "workspace")
"""Meta keys that describe one particular store, and so are neither exported nor imported."""


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ExportHeader(BaseModel):
    kaiverse_export: int
    encoder: str | None = None


class ExportLine(_Strict):
    table: str
    row: dict[str, JsonValue] = Field(min_length=1)


class FileRow(_Strict):
    """A line of the table "files", which is on disk and not in the record."""

    owner: str = Field(min_length=1)
    path: str | bytes
    content: str | bytes


class CellRow(_Strict):
    id: str = Field(min_length=1)
    resident: str = Field(min_length=1)
    region: Region
    owner: str
    text: str
    count: int = Field(ge=1, lt=2**31)
    source: str | None
    data: dict[str, Any]
    created: float
    updated: float
    history: bool
    digest: Annotated[str, Field(pattern="^[0-7][0-9a-f]{15}$")]
