"""The line's counters and gauges for Prometheus. docs/watching.md lists them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from teasort.alarms import Alarm
from teasort.reasons import GATE_REASONS, Reason
from teasort.records.lots import Sums
from teasort.status.summary import Status


def exposition(status: Status) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Line(status))
    return generate_latest(registry)


class _Line(Collector):
    def __init__(self, status: Status) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status, counter, gauge = self._status, CounterMetricFamily, GaugeMetricFamily
        loop, sums, lot = status.loop, Sums(status.activity.sums), status.open_lot()
        shares = sums.tally(loop.sorter.model.classes).shares()
        graded = [share for share in shares if share.grade is not None]
        refused = Counter({share.reason: share.items for share in shares if share.grade is None})
        # Every series starts at 0, or `increase` would miss its first step.
        refusals = [reason for reason in Reason if reason not in GATE_REASONS - {Reason.LATE}]
        withheld, standing = sums.withheld(), loop.alarms.standing

        yield _family(counter, "graded", "Items graded.", "grade", {s.grade: s.items for s in graded})
        yield _family(counter, "graded_area_mm2", "Their area.", "grade", {s.grade: s.area for s in graded})
        yield _family(counter, "refused", "Items given no grade.", "reason", _each(refusals, refused))
        yield _family(
            counter,
            "withheld",
            "Graded items with no pulse.",
            "reason",
            _each(sorted(GATE_REASONS), withheld),
        )
        pins = [valve.pin for valve in status.layout.valves]
        yield _family(
            counter, "gated", "Items that an output fired for.", "pin", _each(pins, status.activity.served)
        )
        yield counter("teasort_frames", "Frames received.", loop.frames)
        yield counter("teasort_dropped_frames", "Frames lost.", loop.camera.dropped_frames)
        yield _family(
            gauge, "alarm", "1 while it stands.", "alarm", {alarm: alarm in standing for alarm in Alarm}
        )
        yield _family(
            gauge, "model_info", "The model in use.", "fingerprint", {loop.sorter.model.fingerprint: 1}
        )
        yield _family(gauge, "lot_info", "The open lot.", "name", {lot.name: 1} if lot and lot.name else {})
        yield gauge("teasort_dry_run", "1 while no gate is to fire.", loop.is_dry)
        if (speed_mm_s := status.speed_mm_s) is not None:
            yield gauge("teasort_belt_meters_per_second", "The belt's speed.", speed_mm_s / 1000)


def _each(keys: Iterable[Any], counts: Counter[Any]) -> dict[Any, int]:
    return {key: counts[key] for key in keys}


def _family(kind: Any, name: str, meaning: str, label: str, values: Mapping[Any, float]) -> Metric:
    family = kind(f"teasort_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([str(key)], value)
    return family
