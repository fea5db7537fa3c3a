"""Parquet, a few rows at a time."""

from typing import Any, BinaryIO

from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.kinds.records import Records
from tonewire.transcripts.limits import MAX_RECORD_BYTES, check_expansion

_BATCH_ROWS = 64
"""Few, since a dictionary can repeat one huge value in every row and the file's own figures do not show it."""


def parquet_records(stream: BinaryIO) -> Records:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit="us")
        for group in map(file.metadata.row_group, range(file.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                check_expansion(chunk.total_compressed_size, chunk.total_uncompressed_size)
        number = 0
        for group in range(file.num_row_groups):  # Given them all at once, pyarrow keeps what it has read.
            for batch in file.iter_batches(_BATCH_ROWS, row_groups=[group], use_threads=False):
                if batch.nbytes > _BATCH_ROWS * MAX_RECORD_BYTES:
                    raise TonewireError(
                        f"its rows are over the limit of {MAX_RECORD_BYTES:,} bytes; drop large columns"
                    )
                for values in zip(*map(_values, batch.columns), strict=True):
                    yield f"row {(number := number + 1)}", dict(zip(batch.schema.names, values, strict=True))
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise TonewireError("the Parquet data is damaged, encrypted or cut short; copy the file again") from None


def _values(column: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_timestamp(column.type):  # As objects they are slower, and nanoseconds would load pandas.
        # As in a spreadsheet, a whole minute does not say that the seconds are known.
        column = pc.replace_substring_regex(column.cast(pa.string()), r"( \d\d:\d\d):00(?:\.0+)?($|[Z+-])", r"\1\2")
    return column.to_pylist(maps_as_pydicts="lossy") if pa.types.is_nested(column.type) else column.to_pylist()
