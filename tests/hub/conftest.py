import pytest
from hub_stand_in import USER, serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home")) as hub:
        yield hub


@pytest.fixture
def stand_in(server):
    """With nothing of the user's own in it."""
    for key in [key for key in server.repositories if key[1].startswith(USER)]:
        del server.repositories[key]
    server.requests.clear()
    yield server
    server.faults.clear()
