import asyncio

import pytest

from gateway_core import stay_connected
from gateway_core._limits import OLDER_TERM_S
from gateway_core._succession import Succession
from gateway_core.wire import Role, Welcome
from tests.gateway.stage import QUICK, until


def welcome(term, epoch="first"):
    return Welcome(device="d", name="study", role=Role.OPERATOR, epoch=epoch, term=term)


@pytest.mark.parametrize(
    ("then", "accepted"),
    [
        (welcome(4), False),
        (welcome(5), True),
        (welcome(6), True),
        (welcome(1, "restored"), True),
        (welcome(None), True),
    ],
)
def test_only_an_older_term_of_the_same_store_is_refused(then, accepted):
    succession = Succession()
    assert succession.accepts(welcome(5), 0)
    assert succession.accepts(then, 1) is accepted


def test_an_older_term_that_outlasts_any_lease_is_the_real_one():
    succession = Succession()
    succession.accepts(welcome(5), 0)
    assert [succession.accepts(welcome(4), 1000 + s) for s in (0, OLDER_TERM_S - 1, OLDER_TERM_S)] == [0, 0, 1]
    assert not succession.accepts(welcome(3), 2000)


async def test_a_device_serves_no_link_to_a_deposed_mind(stage):
    served, troubles = [], []

    async def serve(link, greeting):
        served.append(greeting.term)
        if greeting.term == 5:
            stage.term = 4
        else:
            await link.ended()

    stage.term = 5
    device = asyncio.create_task(stay_connected(stage.enrol(), serve, troubles.append, timing=QUICK))
    await until(lambda: sum("replaced by another" in str(trouble) for trouble in troubles) >= 2)
    stage.term = 6
    await until(lambda: len(served) == 2)
    device.cancel()
    await asyncio.gather(device, return_exceptions=True)
    assert served == [5, 6]
