import pytest


@pytest.fixture
def save(tmp_path):
    def save(contents, name="file.txt"):
        path = tmp_path / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    return save
