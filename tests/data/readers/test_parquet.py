import pyarrow as pa
import pyarrow.parquet as pq

from textkin.data.readers.tables import open_table


def test_parquet_batches_are_bounded_when_a_long_text_repeats(tmp_path):
    pq.write_table(pa.table({"text": ["x" * 100_000] * 200}), tmp_path / "data.parquet")
    assert max(map(len, open_table(tmp_path / "data.parquet").batches())) < 100
