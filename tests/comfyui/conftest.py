import pytest
from comfy_server import running


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with running(tmp_path_factory.mktemp("comfyui")) as server:
        yield server
