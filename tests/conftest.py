import os
from pathlib import Path

import pytest
from hypothesis import settings

from models.runtime.folder import PACKAGED
from tests.support.requirements import missing

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("VOXTRACK_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        missing("the test data folder, named by VOXTRACK_TEST_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def model():
    return PACKAGED
