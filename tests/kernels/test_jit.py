from textkin.kernels.jit import kernel


def test_a_kernel_runs_where_no_cache_can_be_written():
    # Numba has nowhere to cache a function without a file, as in a read-only install.
    assert kernel(eval("lambda number: number + 1"))(2) == 3
