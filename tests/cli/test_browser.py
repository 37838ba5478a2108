"""Flame graphs in a real browser. The profiles are made up, so every run sees the same page."""

import random
import re
import shutil
import unittest
from pathlib import Path

from browser import Browser
from pprof_data import PprofData
from support import Case, folded, prof

MARKED = "rgb(238, 102, 238)"
FRAMES = """[...document.querySelectorAll('g>svg')]
  .filter(f => f.style.display != 'none').map(f => {
    let [box, ...more] = f.querySelectorAll('rect:not(.gap)'), text = f.querySelector('text');
    let {x, y, width} = box.getBoundingClientRect();
    let mark = [box, ...more].find(rect => getComputedStyle(rect).fill == '%s');
    return {name: f.querySelector('title').textContent.split('\\n')[0], x, y, width,
            label: text.textContent, end: x + 3 + text.getComputedTextLength(),
            marked: mark ? mark.getBoundingClientRect().width : 0}})""" % MARKED


def profile_of(stacks):
    """STACKS are pairs of a list of names, from the root, and a number of samples."""
    data, locations = PprofData(), {}
    for names, samples in stacks:
        for name in names:
            if name not in locations:
                locations[name] = data.location(len(locations) + 1, data.function(name))
        data.sample([locations[name] for name in reversed(names)], samples, comm="app")
    return data.save()


def many_callers(count):
    """Nearly all of malloc's time is in frames too narrow to draw, many inside another match."""
    chance = random.Random(1)
    ends = (["malloc"], ["malloc", "_int_malloc"], ["xmalloc", "log", "malloc"], ["free"], [], [])
    yield ["main", "loop"], 4 * count
    yield ["main", "malloc"], count // 10
    for i in range(count):
        yield ["main", "malloc", f"hook{i % 97}", "sysmalloc"], i % 20 == 0
        path = [f"step{chance.randrange(40)}" for _ in range(4)]
        yield ["main", f"part{i % 7}", *path, *chance.choice(ends)], chance.randint(1, 3)


SMALL = [(["main", "parse", "a/b"], 20), (["main", "parse", "lex"], 5), (["main", "write"], 75)]


@unittest.skipUnless(shutil.which("chromium"), "needs chromium")
class Page(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, stacks, *words, **options):
        path = profile_of(stacks)
        prof("report", path, "--format", "flame", "-o", "page.svg", *words)
        self.stacks = folded(prof("report", path, "--format", "folded").stdout)
        self.browser.open(Path("page.svg"), **options)

    def frames(self):
        return self.browser.evaluate(FRAMES)

    def widths(self):
        return {frame["name"]: round(frame["width"]) for frame in self.frames()}

    def click(self, name):
        (frame,) = [frame for frame in self.frames() if frame["name"] == name]
        self.browser.click(frame["x"] + frame["width"] / 2, frame["y"] + 8)

    def result(self):
        text = self.browser.evaluate("document.querySelector('#result').textContent")
        return [float(number) for number in re.findall(r"[\d.]+", text)]

    def search(self, text):
        self.browser.key("/")
        self.browser.type(text)
        self.browser.key("Enter")
        return self.result()

    def true_share(self, text):
        found = (n for stack, n in self.stacks.items() if text.lower() in ";".join(stack).lower())
        return 100 * sum(found) / sum(self.stacks.values())

    def test_a_click_zooms_and_one_on_all_zooms_out(self):
        self.show(SMALL)
        below = dict.fromkeys(("all", "app", "main"), 1200)
        whole = {**below, "parse": 300, "a/b": 240, "lex": 60, "write": 900}
        self.assertEqual(self.widths(), whole)
        self.click("parse")
        self.assertEqual(self.widths(), {**below, "parse": 1200, "a/b": 960, "lex": 240})
        self.click("all")
        self.assertEqual(self.widths(), whole)

    def test_escape_in_the_search_box_keeps_the_zoom_and_outside_it_resets_both(self):
        self.show(SMALL)
        self.click("parse")
        self.browser.key("/")
        self.browser.type("lex")
        self.assertEqual(self.result(), [5])
        self.browser.key("Escape", repeats=2)
        self.assertEqual((self.result(), self.widths()["parse"]), ([], 1200))
        self.assertEqual(self.search("lex"), [5])
        self.browser.key("Escape")
        self.assertEqual((self.result(), self.widths()["parse"]), ([], 300))

    def test_a_slash_opens_the_search_however_it_is_released_and_can_be_searched_for(self):
        self.show(SMALL)
        self.browser.key("/", released_as="7")
        for key in "A/":
            self.browser.key(key)
        self.assertEqual(self.result(), [20])
        self.assertEqual([frame["name"] for frame in self.frames() if frame["marked"]], ["a/b"])

    def test_a_search_has_the_share_of_the_folded_stacks_whatever_is_drawn(self):
        for limit in (0.05, 5, 100):
            self.show(many_callers(2000), "--percent-limit", limit)
            for text in ("MALLOC", "_int_malloc", "step1", "part3", "free", "app", "narrow"):
                (share,) = self.search(text)
                self.assertAlmostEqual(share, self.true_share(text), delta=0.0051, msg=text)

    def test_narrow_frames_are_marked_as_far_as_they_match(self):
        rare = [(["main", f"rare{i}", "free" if i % 4 else "malloc"], 1) for i in range(400)]
        self.show([(["main"], 3600), *rare])
        self.assertEqual(self.search("malloc"), [2.5])
        (frame,) = [frame for frame in self.frames() if frame["marked"]]
        found = (frame["name"], round(frame["width"]), round(frame["marked"]))
        self.assertEqual(found, ("[too narrow]", 120, 30))

    def test_with_too_many_stacks_to_carry_a_search_gives_its_margin(self):
        self.show(many_callers(30000))
        self.assertLess(Path("page.svg").stat().st_size, 1 << 20)
        for text in ("malloc", "_int_malloc", "step1", "hook"):
            share, margin = self.search(text)
            self.assertAlmostEqual(share, self.true_share(text), delta=margin, msg=text)
            self.assertLess(margin, 1)

    def test_labels_end_inside_their_frames_at_any_width(self):
        stacks = [(["main", f"a_function_with_a_long_name_{i}"], i) for i in range(1, 12)]
        for width in (500, 1900):
            self.show(stacks, width=width)
            labelled = [frame for frame in self.frames() if frame["label"]]
            self.assertGreater(len(labelled), 9)
            for frame in labelled:
                self.assertLess(frame["end"], frame["x"] + frame["width"] - 3, frame)

    def test_a_cxx_label_keeps_the_functions_own_name_and_regains_the_rest_in_a_zoom(self):
        name = "std::map<std::basic_string<char, std::char_traits<char> >, unsigned long>::find"
        for scripts in (False, True):
            self.show([(["main"], 91), (["main", name], 9)], scripts=scripts)
            self.assertEqual(self.frames()[-1]["label"], "..map<>::find")
        self.click(name)
        self.assertEqual(self.frames()[-1]["label"], name)

    def test_names_stay_text_also_in_frames_that_are_not_drawn(self):
        name = "</metadata>'\"]]><script>throw 1</script>&"
        self.show([([name], 9000), (["main"], 999), (["main", name], 1)])
        self.assertEqual(self.search(name), [90.01])

    def test_an_empty_profile_can_be_searched(self):
        self.show([])
        self.assertEqual(self.search("main"), [0])
        self.browser.key("Escape")
        self.assertEqual(self.result(), [])
