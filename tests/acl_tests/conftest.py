import pytest
from stand_ins import fake_acl


@pytest.fixture
def fake(stand_in_library):
    with fake_acl.installed(stand_in_library) as fake:
        yield fake
