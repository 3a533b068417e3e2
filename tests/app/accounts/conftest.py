import pytest

from tests.support.accounts import cheap_hashes, two_sites  # noqa: F401


@pytest.fixture
def workspace(cheap_hashes):  # noqa: F811
    return two_sites()
