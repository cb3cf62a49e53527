import pytest

from tests.git.bench import Bench


@pytest.fixture
async def bench(machine):
    bench = Bench(machine.root)
    yield bench
    await bench.close()
