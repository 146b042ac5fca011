import pytest

from inference.reader.reading import Reader


@pytest.fixture(scope="session")
def read():
    """Reads one text with the screen alone."""
    reader = Reader(encoder=False)
    return lambda text: reader.read([text])[0]
