"""The flame graph, in a real browser."""

from xml.etree import ElementTree

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from support import wait_until
from support.browser import start_browser
from support.profiles import COUNT, ODD_SHOWN, with_odd_name, write_profile

SVG = "{http://www.w3.org/2000/svg}"
ROW_HEIGHT = 19


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.get(path.as_uri())

    def box(self, label):
        """The first rectangle with that label, or None."""
        return self.browser.execute_script(
            "return [...document.querySelectorAll('#frames text')]"
            ".find(text => text.textContent === arguments[0])?.previousSibling", label)

    def share(self, label):
        """Of the window's width, less its margins, in percent."""
        return round(self.browser.execute_script(
            "return arguments[0].getBoundingClientRect().width / .0098"
            " / document.documentElement.getBoundingClientRect().width", self.box(label)))

    def element(self, name):
        return self.browser.find_element(By.ID, name)

    def point(self, label):
        ActionChains(self.browser, duration=0).move_to_element(self.box(label)).perform()

    def click(self, label):
        ActionChains(self.browser, duration=0).click(self.box(label)).perform()

    def click_row(self, depth):
        """Clicks a frame that may be too narrow for a label."""
        ActionChains(self.browser, duration=0).move_to_element_with_offset(
            self.box("all"), 10, depth * ROW_HEIGHT).click().perform()

    def type(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def search(self, query):
        self.type("/", query, Keys.ENTER)
        return self.element("matched").text

    @property
    def tooltip(self):
        return self.element("tooltip").text.splitlines()

    @property
    def highlighted(self):
        return [each.text for each in self.browser.find_elements(By.CSS_SELECTOR, ".match text")]


@pytest.fixture(scope="module")
def browser():
    with start_browser() as started:
        yield started


@pytest.fixture
def show(browser, box):
    """show(script, *command) is the Page of that run's flame graph."""
    yield lambda *run: Page(browser, write_profile(box, "flamegraph", *run)[0])
    assert browser.get_log("browser") == []


def test_zoom_tooltips_and_keys(show, build):
    page = show(COUNT, build("weights.c"))
    assert [page.share(name) for name in ("all", "main", "parse", "render")] == [100, 100, 60, 39]
    page.point("render")
    assert page.tooltip == ["render", "native · weights", "total: 39, 39.00% of all",
                            "self: 0, 0.00% of all"]

    page.click("render")
    assert [page.share(name) for name in ("main", "render", "odd")] == [100, 100, 23]
    assert not page.box("parse")
    page.click("main")
    assert page.share("render") == 39
    page.click("parse")
    assert not page.box("render")
    page.element("reset").click()
    assert page.share("render") == 39 and not page.element("reset").is_enabled()

    page.point("main")
    page.type(Keys.DOWN)
    assert page.tooltip[0] == "parse"
    page.type(Keys.RIGHT, Keys.DOWN, Keys.RIGHT)
    assert page.tooltip[0] == "odd"
    page.type(Keys.ENTER)
    assert page.share("odd") == 100
    page.type(Keys.BACKSPACE)
    assert page.share("odd") == 23
    page.type(Keys.UP, Keys.LEFT)
    assert page.tooltip[0] == "main"
    page.type(Keys.ESCAPE)
    assert page.share("odd") == 9


def test_search(show, build):
    page = show(COUNT, build("weights.c"))
    page.element("search").click()
    page.type("REND", Keys.ENTER)
    assert page.element("matched").text == "Matched 39.00% of all"
    assert page.highlighted == ["render"]
    # odd lies under render, and counts once.
    assert page.search("/^(odd|render)$/") == "Matched 39.00% of all"
    assert page.search("weights`pa") == "Matched 60.00% of all"
    assert page.search("(") == "Matched 0.00% of all"
    assert page.search("/(/") == "Not a regular expression"
    page.click("render")
    assert page.search("odd") == "Matched 9.00% of all, 23.08% of this zoom"
    page.type(Keys.ESCAPE)
    assert (page.element("matched").text, page.highlighted) == ("", [])


def test_each_aggregation_has_its_own_scale_and_fits_the_window(show, build, browser):
    page = show("pid$target:a.out:leaf:entry /(int)arg0 > 1/ "
                "{ @calls[ustack()] = count(); @bytes[ustack()] = sum(arg0); }", build("weights.c"))
    assert page.search("render") == "Matched 33.33% of @calls, 71.43% of @bytes"
    before = page.box("@bytes").rect["width"]
    browser.set_window_size(700, 900)
    wait_until(lambda: page.share("@bytes") == 50, "the graph to fit")
    assert page.box("@bytes").rect["width"] < 350 < before
    browser.set_window_size(1300, 900)


def test_names_stay_text(show, box, build, browser):
    page = show(COUNT, with_odd_name(box, build("weights.c")))
    shown = ODD_SHOWN.replace("\uffff", "\\357\\277\\277")
    assert page.search("<script>a&amp;") == "Matched 9.00% of all"
    page.point("parse")
    page.type(Keys.RIGHT, Keys.DOWN, Keys.LEFT, Keys.ENTER)
    assert page.tooltip[0] == shown and page.share(shown) == 100
    assert len(browser.find_elements(By.TAG_NAME, "script")) == 1


def test_it_reads_without_script(box, build, browser):
    run = ("flamegraph", COUNT.replace("[", "[execname, "), build("weights.c"))
    first = write_profile(box, *run)[0].read_bytes()
    path, _ = write_profile(box, *run)
    assert path.read_bytes() == first

    boxes = {frame.findtext(SVG + "title"): frame
             for frame in ElementTree.parse(path).find(f"{SVG}svg[@id='frames']")}
    render, key = boxes["render\n39, 39.00%"], boxes["weights\n100, 100.00%"]
    assert (render.get("x"), render.get("width")) == ("61.000%", "39.000%")
    assert render.findtext(SVG + "text") == "render"
    assert render.find(SVG + "rect").get("fill") != key.find(SVG + "rect").get("fill")

    box.write("readme.html", f"<img src='{path.name}'>")
    browser.get((box.directory / "readme.html").as_uri())
    assert browser.execute_script("return document.images[0].naturalWidth") == 1200


def test_kinds_of_frame_have_their_own_colours(show):
    page = show("syscall::getppid:entry { @[jstack()] = count(); }",
                "/usr/bin/python3", "-Sc", "import posix; posix.getppid()")
    for label, kind, hues in (("<module> (<string>:1)", "interpreted", range(90, 180)),
                              ("Py_BytesMain", "native", range(0, 60))):
        page.point(label)
        assert page.tooltip[1].startswith(kind)
        assert int(page.box(label).get_attribute("fill")[4:].split(",")[0]) in hues


def test_a_hundred_thousand_stacks(show, build, browser):
    page = show(COUNT, build("weights.c"), 17)
    assert page.element("summary").text == "total: 131,072"
    assert browser.execute_script("return document.querySelectorAll('*').length") < 5000
    assert not page.box("leaf")
    assert page.search("leaf") == "Matched 100.00% of all"
    page.click_row(21)
    page.click_row(31)
    browser.execute_script("scrollTo(0, 1000)")
    page.point("leaf")
    assert page.tooltip[::2] == ["leaf", "total: 1, 0.00% of all"]


def test_no_stacks(show):
    page = show("syscall::getppid:entry { @[ustack()] = count(); }", "true")
    assert "No stacks were recorded" in page.element("header").text
