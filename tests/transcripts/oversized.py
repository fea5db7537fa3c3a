"""Files past each limit. The readers' benchmark times their refusal."""

import gzip
import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq


def _workbook_bomb():
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
        archive.writestr("xl/sharedStrings.xml", b" " * 50_000_000)
    return content.getvalue()


def _parquet(column, compression):
    pq.write_table(pa.table({"text": column}), content := io.BytesIO(), compression=compression, store_schema=False)
    return content.getvalue()


OVERSIZED = {
    "endless line": lambda: b'{"text": "hi"}\n{"text": "' + b"a" * 40_000_000,
    "endless JSON value": lambda: b'[{"text": "' + b"a" * 40_000_000,
    "endless list in a value": lambda: b'[{"text": [' + b'"a",' * 10_000_000,
    "deep JSON": lambda: b"[" * 1_000_000,
    "quote never closed": lambda: b'text,role,id\n"' + (b"a" * 99 + b"\n") * 400_000,
    "gzip bomb": lambda: gzip.compress(b"\n" * 10_000_000) * 100,
    "xlsx bomb": _workbook_bomb,
    "Parquet bomb": lambda: _parquet(["a" * 50_000_000], "zstd"),
    "one long value in every Parquet row": lambda: _parquet(
        pa.DictionaryArray.from_arrays(pa.array([0] * 100_000), ["a" * 1_040_000]), "none"
    ),
}
