"""A trial's score as a person reads it."""

from typing import Any

from teasort.simulation.scoring import END_BIN
from teasort.terminal import list_counts, print_table


def print_score(score: dict[str, Any]) -> None:
    rows = []
    for name, contents in score["bins"].items():
        others = [(label.lstrip("_"), count) for label, count in contents.most_common() if label != name]
        listed = list_counts(others[:6]) + ", ..." * (len(others) > 6)
        right = "" if name == END_BIN else contents[name]
        rows.append((name.lstrip("_"), contents.total(), right, listed))
    print_table(("Bin", "Items", "Right", "Others"), rows)
    refusals = list_counts(score["reasons"].items())
    print(
        f"Fed {score['fed']}, counted {score['counted']}, late {score['late']}. Refused: {refusals or 'none'}."
    )
    if score["alarms"]:
        print(f"Alarms: {', '.join(score['alarms'])}.")
    purity, recovery = ("-" if score[key] is None else f"{score[key]:.1%}" for key in ("purity", "recovery"))
    print(
        f"Purity {purity}, recovery {recovery}, on {score['cpu_share']:.0%} of a core. This is a simulation."
    )
    if score.get("pulse_error_ms_p99") is not None:
        print(f"99% of switches came within {score['pulse_error_ms_p99']:.2f} ms of their time.")
