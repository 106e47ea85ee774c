"""The manual hangs together."""
import re

from paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links_in(page):
    return re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose_of(page))


def anchors_in(page):
    return {re.sub(r"[^\w -]", "", title).strip().lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)}


def leads_somewhere(page, path, anchor):
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_in(target))


def test_no_link_is_dead():
    links = [(page, *link) for page in PAGES for link in links_in(page)]
    assert len(links) > len(PAGES)
    assert [f"{page.name}: {path}#{anchor}" for page, path, anchor in links
            if not leads_somewhere(page, path, anchor)] == []


def test_the_readme_leads_to_every_page():
    readme, *pages = PAGES
    linked = {ROOT / path for path, _ in links_in(readme)}
    assert [page.name for page in pages if page not in linked] == []
