import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textkin.data.readers.parquet import _zoned_times_as_text
from textkin.data.readers.tables import open_table


def test_parquet_batches_are_bounded_when_a_long_text_repeats(tmp_path):
    pq.write_table(pa.table({"text": ["x" * 100_000] * 200}), tmp_path / "data.parquet")
    assert max(map(len, open_table(tmp_path / "data.parquet").batches())) < 100


@pytest.mark.parametrize(
    ("zone", "summer", "winter"),
    [
        ("UTC", "09:46:40.000000001Z", "23:59:59.999999999Z"),
        ("America/New_York", "05:46:40.000000001-0400", "18:59:59.999999999-0500"),
    ],
)
def test_times_with_a_zone_read_alike_on_every_system(tmp_path, zone, summer, winter):
    times = pa.array([1_720_000_000_000_000_001, -1, None], pa.timestamp("ns", zone))
    pq.write_table(pa.table({"when": times}), tmp_path / "t.parquet")
    (batch,) = open_table(tmp_path / "t.parquet").batches()
    expected = [f"2024-07-03 {summer}", f"1969-12-31 {winter}", None]
    assert batch.cells("when") == _zoned_times_as_text(times) == expected
