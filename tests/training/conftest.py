import pytest

from service.demo import SCENE
from tests.support.footage import copy_site
from tests.support.requirements import module

module("torch")


@pytest.fixture(scope="session")
def short_site(tmp_path_factory):
    """The demo scene's first four seconds, with `truth.csv` beside it."""
    site = copy_site(SCENE / "site.yaml", tmp_path_factory.mktemp("short"), frames=40)
    header, *rows = (SCENE / "truth.csv").read_text().splitlines()
    early = (row for row in rows if int(row.partition(",")[0]) < 40)
    site.with_name("truth.csv").write_text("\n".join([header, *early]))
    return site
