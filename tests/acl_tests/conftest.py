import pytest
from stand_ins import fake_acl


@pytest.fixture(scope="session")
def stand_in_library(tmp_path_factory, acl_headers):
    return fake_acl.build(tmp_path_factory.mktemp("acl"), acl_headers)


@pytest.fixture
def fake(stand_in_library):
    with fake_acl.installed(stand_in_library) as fake:
        yield fake
