import httpx
import pytest

from contrex_daemon.web.server import serving
from tests.daemon.web.story import replay_story


class Site(httpx.Client):
    """A client of the one server that all tests share. Its database is a link that they point."""

    def __init__(self, url, link):
        super().__init__(base_url=url, timeout=120, trust_env=False)
        self.url, self._link = url, link

    def show(self, path):
        self._link.unlink(missing_ok=True)
        self._link.symlink_to(path)

    def json(self, path, **query):
        return self.get(path, params=query or None).raise_for_status().json()

    def text(self, path, **query):
        return self.get(path, params=query or None).raise_for_status().text


@pytest.fixture(scope="session")
def story_db(tmp_path_factory):
    return replay_story(tmp_path_factory.mktemp("story") / "story.db")


@pytest.fixture(scope="session")
def shared_site(tmp_path_factory):
    link = tmp_path_factory.mktemp("served") / "secret-name.db"
    with serving(link, "127.0.0.1", 0) as url, Site(url, link) as site:
        yield site


@pytest.fixture
def site(shared_site, story_db):
    shared_site.show(story_db)
    return shared_site
