import pytest

from tests.confine.house import House


@pytest.fixture
def house(machine):
    return House(machine)
