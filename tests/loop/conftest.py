import shutil

import pytest

from tests.support.command import skeptic
from tests.support.notes import Notes, serving


@pytest.fixture(scope="session")
def capped_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("capped") / "out"
    with serving(Notes(rows_at_start=45, cap=25)) as (target, _):
        skeptic("run", *target, "--dir", directory)
    return directory


@pytest.fixture
def capped(capped_run, tmp_path):
    """The directory of a read-only run that found a page cap. Its target is down."""
    return shutil.copytree(capped_run, tmp_path / "out")
