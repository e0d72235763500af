"""Work shared between threads comes back as if it had been done in turn."""

import threading

import pytest

from slopewise.tables.execution.threads import in_order


@pytest.mark.parametrize("threads", [2, 5])
def test_results_come_in_order_and_few_wait(threads):
    started = []
    results = in_order(lambda item: started.append(item) or item, range(200), threads)
    for expected, result in zip(range(200), results, strict=True):
        assert result == expected and len(started) <= expected + threads + 2
    assert sorted(started) == list(range(200))


def test_the_earliest_error_is_raised_though_a_later_came_sooner():
    second_began = threading.Event()

    def fail(item):
        if item:
            second_began.set()
        second_began.wait(1)
        raise ValueError(f"item {item}")

    with pytest.raises(ValueError, match="item 0"):
        list(in_order(fail, range(2), 2))
