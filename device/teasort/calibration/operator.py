"""All that the operator is asked to do and to say."""

from enum import Enum
from typing import Any, Protocol

import typer

from teasort.errors import TeasortError
from teasort.terminal import printable


class RefusedError(TeasortError):
    """What the camera saw, or the operator said, cannot be right. The step can be tried again."""


class Task(Enum):
    CLEAR_BELT = "Clear the belt, switch the lamp on, and run the belt at its usual speed."
    LAY_PAPER = "Stop the belt, and lay white paper under the middle of the camera."
    LAY_TARGET = "Stop the belt, and lay the target flat under the middle of the camera."
    SEND_TARGET = (
        "Run the belt at {pace} speed. At 'Ready', lay the target or any flat thing on it, upstream."
    )
    FEED_PIECES = (
        "Empty the {grade} bin. At 'Ready', lay {pieces} shoots on the belt, {gap_mm} mm or more apart."
    )


class Question(Enum):
    """With the least and the most that an answer can be."""

    IS_LIGHT = ("Is the belt white or pale?", 0, 1)
    PATTERN_MM = ("How long is the target's pattern, in mm? 0 if you have no target", 0, 500)
    WIDTH_MM = ("How wide is the part of the belt that the camera sees, in mm?", 10, 5000)
    TAPE_MM = ("How far is the middle of the {grade} gate from the point below the lens, in mm?", 10, 50_000)
    RATED_LAG_MS = ("What is the rated lag of the {grade} valve, in ms?", 0, 1000)
    CAN_SLOW = ("Can the belt run at about half its speed? That measures the valves' lag", 0, 1)
    IN_BIN = ("How many are in the {grade} bin?", 0, 8)


class Operator(Protocol):
    def do(self, task: Task, **details: Any) -> None: ...

    def answer(self, question: Question, default: float | None = None, **details: Any) -> float:
        """1 and 0 stand for yes and no."""


class TerminalOperator:
    def do(self, task: Task, **details: Any) -> None:
        typer.prompt(f"{wording(task, details)} Press Enter", default="", show_default=False)

    def answer(self, question: Question, default: float | None = None, **details: Any) -> float:
        text, (_, least, most) = wording(question, details), question.value
        if most == 1:
            return typer.confirm(text, default=bool(default))

        def number(typed: str) -> float:
            try:
                if least <= (value := float(typed)) <= most:
                    return value
            except ValueError:
                raise typer.BadParameter("type a number, with a decimal point and no unit") from None
            raise typer.BadParameter(f"it must be from {least} to {most}")

        return typer.prompt(
            text, None if default is None else f"{default:g}", value_proc=number, prompt_suffix=" "
        )


def wording(request: Task | Question, details: dict[str, Any]) -> str:
    return printable((request.value if isinstance(request, Task) else request.value[0]).format(**details))
