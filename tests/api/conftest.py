from tests.run.conftest import corpora, ok  # noqa: F401
