import pytest

from drumhead import Domain


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file with the given suffix."""

    def read(suffix, content, **options):
        path = tmp_path / f"shape{suffix}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Domain.read(path, **options)

    return read
