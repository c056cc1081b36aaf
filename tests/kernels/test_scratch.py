import numpy as np

from textkin.kernels.scratch import reusing_memory, scratch


def chunk(size=30_000):
    with reusing_memory():
        first, second = scratch(size, np.int64), scratch(size, np.float32)
    assert not np.shares_memory(first, second)
    assert (first.shape, second.dtype) == ((size,), np.float32)
    return first


def test_the_next_chunk_gets_the_same_memory():
    chunk()[:] = np.arange(30_000)
    assert chunk(25_000).tolist() == list(range(25_000))


def test_memory_is_not_lent_again_while_any_view_of_it_lives():
    kept = chunk()[10:20].view(np.uint8).reshape(2, -1)
    assert not np.shares_memory(chunk(), kept)


def test_a_block_grows_with_its_chunk():
    sizes = [0, 5, 500_000, 70_000, 9_000_000]
    assert [len(chunk(size)) for size in sizes] == sizes
