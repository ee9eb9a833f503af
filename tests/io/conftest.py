import pytest


@pytest.fixture
def write(tmp_path):
    """Writes text, with its line endings as they are, to a file in a new folder."""

    def write(text, name="draws.csv"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write
