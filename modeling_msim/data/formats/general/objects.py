"""In-memory records (lists, `Dataset`s and `DatasetDict`s) and Parquet files."""

import json
from collections.abc import Iterable, Mapping
from itertools import chain

from ....file_io.parsing import JsonObject
from ...accessors import truncate_repr
from ...notes import Drafts, Notes
from ..common.groups import iterate_texts, read_record
from ..common.spans import MarkupDetector
from ..file import File

NAME = "Parquet"
SUFFIXES = (".parquet",)


def read_objects(source: object, name: str, notes: Notes) -> Drafts:
    """Yield the drafts of in-memory records.

    Args:
        source: An iterable of records, or a mapping from split names to such iterables.
        name: The source name for messages, if `source` has no splits.
        notes: The state of the current read.
    """
    tables = []
    for split, rows in source.items() if isinstance(source, Mapping) else [(None, source)]:
        if isinstance(rows, str) or not isinstance(rows, Iterable):
            raise ValueError(f"expected a list of records or a Dataset, got {truncate_repr(rows)}")
        features = {}
        if hasattr(rows, "with_format") and (dataset_features := getattr(rows, "features", None)):
            features = dataset_features.to_dict()
            rows = rows.with_format(None)
        tables.append((split, rows if hasattr(rows, "__len__") else list(rows), features))
    markup = MarkupDetector(lambda: iterate_texts(chain.from_iterable(table[1] for table in tables)))
    for split, rows, features in tables:
        for draft in _read_rows(rows, features, split or name, markup, notes):
            draft["split"] = split or draft.get("split")
            yield draft


def read(file: File, notes: Notes) -> Drafts:
    """Return the drafts of a Parquet file, using the `datasets` features in its metadata.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    import pyarrow
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.read_table(pyarrow.BufferReader(file.read_bytes()))
    except pyarrow.ArrowException as error:
        raise ValueError(f"{file}: not a readable Parquet file: {error}") from None
    metadata = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    rows = table.to_pylist()
    markup = MarkupDetector(lambda: iterate_texts(rows))
    return _read_rows(rows, metadata.get("info", {}).get("features", {}), file, markup, notes)


def _read_rows(
    rows: Iterable[object], features: JsonObject, source: object, markup: MarkupDetector, notes: Notes
) -> Drafts:
    class_features = {key: feature for key, feature in features.items() if "ClassLabel" in str(feature)}
    for number, row in enumerate(rows, 1):
        notes.at(source, number, "record")
        yield from read_record(_decode_class_labels(row, class_features) if class_features else row, markup, notes)


def _decode_class_labels(value: object, feature: object) -> object:
    """Recursively replace the `ClassLabel` ids in `value` with their names."""
    feature = feature[0] if isinstance(feature, list) else feature
    if value is None or not isinstance(feature, dict):
        return value
    if isinstance(feature.get("_type"), str) and "feature" in feature:
        return _decode_class_labels(value, feature["feature"])
    if isinstance(value, list):
        return [_decode_class_labels(entry, feature) for entry in value]
    if feature.get("_type") == "ClassLabel" and isinstance(value, int):
        return feature["names"][value] if 0 <= value < len(feature["names"]) else ""
    if isinstance(value, dict):
        return {key: _decode_class_labels(entry, feature.get(key)) for key, entry in value.items()}
    return value
