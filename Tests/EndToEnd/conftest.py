import pytest
from databases import (  # noqa: F401
    database,
    mongo,
    mongo_server,
    postgres,
    postgres_server,
    served_database,
    sql_database,
    sqlite,
)
from harness import Store


def pytest_addoption(parser):
    parser.addoption("--seed", default="1", help="for other random pipelines on the databases")


@pytest.fixture
def store(tmp_path):
    """An empty store."""
    return Store(tmp_path)


@pytest.fixture
def example(store):
    """A store that holds a copy of the example data."""
    store.copy_examples()
    return store
