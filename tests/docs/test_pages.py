"""What the manual points to exists, and nothing is left out of it."""

import re

import pytest

from manual import PAGES, ROOT


def links_on(page):
    """The file and the anchor of each link within the repository."""
    for target in re.findall(r"\]\((?!https?:)(.*?)\)", page.prose):
        file, _, anchor = target.partition("#")
        yield (page.path.parent / file).resolve() if file else page.path, anchor


def anchors_on(page):
    return [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in page.headings]


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in links_on(page):
        assert path.exists()
        assert not anchor or anchor in anchors_on(PAGES[path.stem])


def test_the_readme_lists_every_page():
    assert set(ROOT.glob("docs/*.md")) <= {path for path, _ in links_on(PAGES["README"])}


def test_every_environment_variable_is_described():
    variables = re.findall(r'"(KILN_\w+)"', (ROOT / "engine/settings.cpp").read_text())
    described = re.findall(r"KILN_\w+", "".join(page.prose for page in PAGES.values()))
    assert variables
    assert set(variables) <= set(described)
