"""The commissioning checklist, command by command as the manual has it, on a simulated line."""

import csv
import re
import shlex
from collections import Counter

from daemons import Daemon, line_settings
from support import ROOT, run, write_practice_set
from teasort.config.reading import load_config
from teasort.recognition.bundle import load_bundle
from teasort.simulation.feed import feed_items
from teasort.simulation.script import true_line


def checklist():
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/commissioning.md").read_text(), re.DOTALL)
    lines = [line.strip().removeprefix("sudo ") for block in blocks for line in block.splitlines()]
    return [shlex.split(line) for line in lines if line]


def test_from_the_box_to_a_report_that_matches_the_belt(tmp_path):
    # Three kinds that look unlike stand for the grades, so that 28 of each are enough to learn them.
    tea = write_practice_set(tmp_path / "tea", ("bud", "loose_leaf", "coarse"), photos=3, items=4, seed=0)
    (tea / "loose_leaf").rename(tea / "bud_1_leaf")
    (tea / "coarse").rename(tea / "bud_2_leaves")
    truth = (
        ("mm_per_px = 0.2", "mm_per_px = 0.22"),
        ("= 400", "= 450"),
        ("distance_mm = 150", "distance_mm = 185"),
    )
    rate = ("items_per_s = 4", "items_per_s = 7")
    (tmp_path / "true.toml").write_text(line_settings(*truth))
    feed = f'[simulation]\nseconds = 4\ntruth = "true.toml"\nitems = "{tea}"'
    daemon = Daemon(tmp_path, line_settings(rate, extra=feed))
    for words in checklist():
        if words[0] == "systemctl":
            daemon.terminal.lines()
            daemon.start().wait_for_log("sorting")
            continue
        if words[1:] == ["lot", "end"]:
            assert daemon.process.wait(60) == 0  # the feed has ended
        result = run(*words, cwd=tmp_path, TEASORT_CONFIG=str(daemon.config))
        assert result.returncode == 0, (words, result.stdout, result.stderr)
    daemon.__exit__()

    fed = Counter(placed.label for placed, _ in feed_items(true_line(load_config(daemon.config))))
    assert [len(list(folder.iterdir())) for folder in (tmp_path / "photos").iterdir()] == [28] * 3
    with (tmp_path / "lot.csv").open(encoding="utf-8-sig") as file:
        rows = Counter(
            {(row["lot"], row["kind"], row["name"]): int(row["items"]) for row in csv.DictReader(file)}
        )
    assert rows["Hill 3", "total", ""] == fed.total() == 28
    assert rows["Hill 3", "model", f"{load_bundle(tmp_path / 'tea.model').fingerprint}.model"] == 28
    graded = Counter({name: items for (_, kind, name), items in rows.items() if kind == "grade"})
    assert graded <= fed  # no item has a wrong grade
    assert graded.total() >= 26
