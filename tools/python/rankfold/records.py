"""Hands items and documents in memory to the reader of JSON."""

import json
import logging
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import _core
from .columns import is_frame
from .reading import LOG, NAME, refuse_reading_options

OPTIONS = ("id_column", "title_column", "text_column", "tags_column", "id_prefix", "skip_bad_rows")


def json_lines(records: Any) -> str:
    """A line for each row of a DataFrame, or for one dict or each of many."""
    if is_frame(records):
        return str(records.to_json(orient="records", lines=True, date_format="iso"))
    listed = [records] if isinstance(records, Mapping) else records
    return "".join(json.dumps(one, default=lambda value: value.tolist()) + "\n" for one in listed)


def json_array(records: Any) -> str:
    return "[" + json_lines(records).rstrip().replace("\n", ",") + "]"


def ingest_records(index: _core.Index, kind: str, records: Any, options: dict[str, Any]) -> Any:
    """Goes by way of a file, whose lines the messages then give as rows from 0."""
    refuse_reading_options(options, records, OPTIONS)
    with tempfile.TemporaryDirectory(prefix="rankfold-") as folder:
        file = Path(folder, "data.jsonl")
        file.write_text(json_lines(records), encoding="utf-8")

        def reworded(message: str) -> str:
            place = re.escape(str(file)) + r"(?::(\d+))?"
            return re.sub(place, lambda m: f"row {int(m[1]) - 1}" if m[1] else NAME, message)

        def reword_notice(notice: logging.LogRecord) -> bool:
            notice.msg, notice.args = reworded(notice.getMessage()), ()
            return True

        LOG.addFilter(reword_notice)
        try:
            result = index.ingest(kind, [str(file)], None, options)
        except _core.Error as error:
            raise type(error)(reworded(str(error))) from None
        finally:
            LOG.removeFilter(reword_notice)
    result["files"][0].update(path=NAME, format="memory")
    return result
