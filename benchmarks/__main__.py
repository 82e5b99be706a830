"""Time every feature: `python -m benchmarks`. It takes about a quarter of an hour, and needs no real photos."""

from benchmarks import against_usual, commands, daemon, parts, viewers

for benchmark in (against_usual, parts, commands, daemon, viewers):
    print(f"\n{benchmark.__name__}: {benchmark.__doc__.splitlines()[0]}", flush=True)
    benchmark.main()
