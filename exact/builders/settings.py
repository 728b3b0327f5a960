"""Reads the fields of schedules and presets, which people write by hand in JSON or in Python."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from e2exact.board.runtime.documents import Document, check_version
from e2exact.board.runtime.errors import InputError


def given_fields(document: object, kind: type, required: str, newest: int, cure: str) -> Document:
    """Return the fields that a document gives for the dataclass `kind`, without its version.

    `required` is the one field that it must have, and `newest` the last version that can be read.
    """
    name = kind.__name__.lower()
    if not isinstance(document, dict) or required not in document:
        raise InputError(f"a {name} is a JSON object with the field {required}", cure)
    given = dict(document)
    version = as_whole(given.pop("format_version", 1))
    if type(version) is not int or version < 1:
        raise InputError(f"the {name}'s format_version cannot be {version!r:.40}", f"use {newest}")
    check_version({"format_version": version}, newest, name)
    known = [field.name for field in fields(kind)]
    for field in given:
        if field not in known:
            raise InputError(f"a {name} has no field {field!r:.40}", cure)
    return given


def as_whole(value: Any) -> Any:
    """Turn 12.0, as spreadsheets and some JSON writers put it, into 12. Leave all else alone."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def as_document(values: Mapping[str, object]) -> Document:
    """Return the values as JSON would hold them, so that arguments are checked as files are."""
    document: Document = json.loads(json.dumps(values, default=_as_json, skipkeys=True))
    return document


def _as_json(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Iterable):
        return list(value)
    # No field takes such a text, so the check refuses it and shows what was given.
    return repr(value)
