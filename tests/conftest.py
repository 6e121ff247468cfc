import signal

import pytest


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, whose name needs quoting."""
    path = tmp_path / "my work"
    path.mkdir()
    monkeypatch.chdir(path)
    return path


@pytest.fixture(autouse=True, scope="session")
def interruptible():
    """A background job ignores Ctrl-C, and so would the runs that tests mean to interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
