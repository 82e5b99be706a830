"""The `teasort` command."""

from teasort.commands.commissioning import calibrate, collect, doctor, gate, model, target
from teasort.commands.desk import classify, demo, replay, simulate
from teasort.commands.running import gates_off, lot, monitor, record, report, run, status
from teasort.terminal import command_group, run_command

app = command_group("Grade tea in photos, and sort it on a belt.")

for command in (
    *(demo, classify, simulate),
    *(doctor, gate, target, calibrate, collect, model),
    *(run, status, lot, report, monitor, record, replay),
):
    app.command()(command)
app.command(hidden=True)(gates_off)


def main() -> None:
    run_command(app)
