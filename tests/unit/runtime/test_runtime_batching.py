import asyncio

import pytest

from greekholdem.runtime.concurrency.batching import Batcher
from greekholdem.runtime.errors import Reason
from tests.support.memory.cluster import in_virtual_time
from tests.support.memory.timing import now
from tests.support.services import refused


@pytest.fixture
def batches():
    return []


@pytest.fixture
def negate(batches):
    async def send(items):
        batches.append(items)
        await asyncio.sleep(0)
        if 13 in items:
            raise OSError("unlucky")
        return [-item for item in items]

    return send


async def test_what_arrives_during_a_batch_forms_the_next(negate, batches):
    batcher = Batcher(negate, max_batch=3, max_queued=10)
    first = batcher.submit(1)
    await asyncio.sleep(0)
    assert await asyncio.gather(first, *map(batcher.submit, [2, 3, 4, 5])) == [-1, -2, -3, -4, -5]
    assert batches == [[1], [2, 3, 4], [5]]


@in_virtual_time
async def test_only_a_full_batch_follows_another_within_the_interval(negate, batches):
    batcher = Batcher(negate, max_batch=3, max_queued=10, interval_s=lambda: 1)
    await batcher.submit(1)
    await asyncio.gather(*map(batcher.submit, [2, 3, 4]))
    assert now() == 0
    fifth = batcher.submit(5)
    await asyncio.sleep(0.5)
    await asyncio.gather(fifth, batcher.submit(6))
    assert (now(), batches) == (1, [[1], [2, 3, 4], [5, 6]])


async def test_a_batch_is_bounded_by_weight_and_a_heavy_item_goes_alone(negate, batches):
    batcher = Batcher(negate, max_batch=5, max_queued=100, weight=lambda item: item)
    await asyncio.gather(*map(batcher.submit, [2, 3, 1, 9, 1]))
    assert batches == [[2, 3], [1], [9], [1]]


async def test_a_full_queue_refuses_until_it_drains(negate):
    batcher = Batcher(negate, max_batch=5, max_queued=2)
    queued = [batcher.submit(1), batcher.submit(2)]
    with refused(Reason.LIMIT_EXCEEDED):
        batcher.submit(3)
    await asyncio.gather(*queued)
    assert await batcher.submit(3) == -3


async def test_a_failure_reaches_its_own_batch_alone(negate):
    batcher = Batcher(negate, max_batch=2, max_queued=10)
    results = await asyncio.gather(*map(batcher.submit, [1, 13, 2]), return_exceptions=True)
    assert [type(result) for result in results] == [OSError, OSError, int]


async def test_a_caller_who_gives_up_cancels_nothing(negate, batches):
    batcher = Batcher(negate, max_batch=2, max_queued=10)
    batcher.submit(1).cancel()
    assert await batcher.submit(2) == -2
    assert batches == [[1, 2]]
