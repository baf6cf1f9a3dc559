import pytest

from tests.browser.conftest import browser, driver, page, routed  # noqa: F401
from tests.faults.corpus import Corpus
from tests.faults.traps import Trapped
from tests.installation import Visitor


@pytest.fixture(scope="package")
def shared(tmp_path_factory):
    with Trapped(tmp_path_factory.mktemp("faults") / "data") as earmark:
        earmark.visitor = Visitor(earmark.serve())
        yield earmark


@pytest.fixture
def site(shared):
    """A running server, which a module may replace with its own. No fault may leave a traceback in its log."""
    before = shared.log.stat().st_size
    shared.news = lambda: shared.log.read_bytes()[before:].decode()
    yield shared
    assert "Traceback" not in shared.news(), shared.news()


@pytest.fixture
def corpus(site):
    return Corpus(site.address, site.visitor).begin()
