"""`reprise why --html` writes one page, in which the program's text stays text."""

import json
import os
import shutil
from html.parser import HTMLParser
from typing import Optional

from asking import SOURCES
from why import WhyTest

MARKUP = "<img src=x onerror=alert(1)>&amp;\"'"
OUR_TAGS = {"html", "head", "meta", "title", "style", "body", "h1", "h2", "p", "b", "br", "pre", "ol", "li",
            "div", "span",
            "article", "code", "mark", "dl", "dt", "dd", "details", "summary", "footer"}

# A frame round the page measures it, as the page itself may run no script.
PROBE = """<iframe src="page.html" width=%d onload="
    const page = this.contentDocument, style = this.contentWindow.getComputedStyle(page.body);
    document.body.textContent = JSON.stringify({
        background: style.backgroundColor, colour: style.color,
        overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
        lanes: Array.from(page.querySelectorAll('.here'), dot => dot.getBoundingClientRect().left)});
"></iframe>"""


class Page(HTMLParser):
    def __init__(self, source: str):
        super().__init__()
        self.tags: set[str] = set()
        self.attributes: set[str] = set()
        self.text = ""
        self.feed(source)

    def handle_starttag(self, tag: str, attributes: list[tuple[str, Optional[str]]]) -> None:
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data: str) -> None:
        self.text += data


def brightness(colour: str) -> float:
    return sum(map(int, colour[len("rgb("):-1].split(","))) / 3


class Pages(WhyTest):
    def write_marked_up_page(self) -> None:
        source = self.work / f"{MARKUP}.c"
        shutil.copy(SOURCES / "failures.c", source)
        self.record(self.compile(source, name="<i>program"), "assert", MARKUP + "\033", status=-6)
        self.why_text("--html", "page.html")

    def assert_harmless(self, source: str) -> None:
        page = Page(source)
        self.assertLessEqual(page.tags, OUR_TAGS)
        self.assertFalse(page.attributes & {"src", "href", "onerror"})
        for text in ("<i>program", f"{MARKUP}.c:", '<script>document.title = "run"</script>', "<b>bold</b>",
                     '"<img src=x onerror=alert(1)>&amp;\\"\'\\033"'):
            self.assertIn(text, page.text)

    def browse(self, name: str, *flags: str) -> str:
        self.need("chromium")
        return self.run_command(
            "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
            "--disable-background-networking", "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={self.work}/profile",
            *(["--no-sandbox"] if os.geteuid() == 0 else []), *flags,
            "--dump-dom", (self.work / name).as_uri()).stdout

    def test_markup(self) -> None:
        self.write_marked_up_page()
        self.assert_harmless((self.work / "page.html").read_text())

    def test_markup_in_a_browser(self) -> None:
        self.need("chromium")
        self.write_marked_up_page()
        self.assert_harmless(self.browse("page.html"))

    def test_lanes_in_light_and_dark(self) -> None:
        self.need("chromium")
        self.record_hang(self.compile("hangs.c"), "opposite_orders")
        answer = self.why("--html", "page.html")
        threads = [step["tid"] for step in [*answer["steps"], answer["failure"]]]
        for is_dark, width in ((False, 1200), (True, 380)):
            with self.subTest(is_dark=is_dark):
                (self.work / "probe.html").write_text(PROBE % width)
                scheme = f"--blink-settings=preferredColorScheme={int(not is_dark)}"
                probe = self.browse("probe.html", "--allow-file-access-from-files", scheme)
                seen = json.loads(Page(probe).text)
                self.assertEqual(brightness(seen["background"]) < 64, is_dark)
                self.assertEqual(brightness(seen["colour"]) > 192, is_dark)
                self.assertFalse(seen["overflows"])
                lanes = seen["lanes"]
                self.assertEqual(list(map(lanes.index, lanes)), list(map(threads.index, threads)))
                self.assertEqual(len(set(threads)), 2)
