"""The page, the metrics and the serial log of one real daemon whose names are all odd."""

import json
import os
import shutil
import socket
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from daemons import Daemon, line_settings
from support import ODD_NAMES, wait_until
from teasort.hardware.serial_lines import LineReader
from teasort.recognition.bundle import load_bundle, save_bundle

LOT = '<img src=x onerror="document.title=1">\n=1+1 一芽'


@pytest.fixture
def daemon(tmp_path):
    starter = load_bundle(None)
    save_bundle(tmp_path / "odd.model", replace(starter.model, classes=ODD_NAMES), {}, starter.test_cutouts)
    grades = [
        (f'"{old}"', json.dumps(new)) for old, new in zip(starter.model.classes[:3], ODD_NAMES, strict=False)
    ]
    settings = line_settings(
        *grades, ('# model = "tea', 'model = "odd'), ("items_per_s = 4", "items_per_s = 7")
    )
    settings = settings.replace('driver = "mock"', 'driver = "mock"\npause_pin = 5\ninputs = "inputs.txt"')
    (tmp_path / "inputs.txt").write_text("5 0\n")
    with Daemon(tmp_path, settings) as running:
        running.wait_for_log("sorting")
        running.ask("lot", "start", LOT)
        yield running


@pytest.fixture
def browser():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs Debian's chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "headless",
        "disable-gpu",
        "disable-background-networking",
        *["no-sandbox"] * (os.geteuid() == 0),
    ):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as chrome:
        yield chrome


def fetch(daemon, path, method="GET", **headers):
    with closing(HTTPConnection(urlsplit(daemon.url).netloc, timeout=10)) as link:
        link.request(method, path, headers=headers)
        response = link.getresponse()
        return response.status, response.read().decode()


def test_the_page_shows_the_line_at_both_widths_with_names_as_text(browser, daemon):
    def texts(selector):
        return browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(n => n.textContent)", selector
        )

    def shows(selector, wanted):
        WebDriverWait(browser, 30, 0.2).until(lambda _: any(wanted in text for text in texts(selector)))

    browser.get(daemon.url)
    for selector, wanted in (
        ("#state", "sorting"),
        ("dd", LOT),
        ("#boxes span", "<b>"),
        ("#recent .name", "=1+1"),
    ):
        shows(selector, wanted)
    shows("#gates .lit", "pin")
    assert texts("#shares .name")[:5] == list(ODD_NAMES)
    assert texts("b, img[src=x]") == []
    assert browser.execute_script("return document.getElementById('picture').naturalHeight") == 640
    bars = "return document.querySelector('#rate path').getBBox().height"
    WebDriverWait(browser, 30, 0.2).until(lambda _: 0.5 < browser.execute_script(bars) <= 1)
    for width_px in (1280, 360):
        metrics = {"width": width_px, "height": 1800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width_px
        browser.save_screenshot(daemon.folder / f"page-{width_px}.png")
    sources = browser.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert all(source.startswith(daemon.url) for source in sources)
    assert browser.get_log("browser") == []

    with (daemon.folder / "inputs.txt").open("a") as inputs:
        inputs.write("5 1\n")
    shows("#alarms", "the pause input is open. No gate fires")
    daemon.stop()
    shows("#state", "no answer")


def test_metrics_status_and_serial_log_agree_and_the_server_only_reads(daemon):
    address = urlsplit(daemon.url)
    assert address.hostname == "127.0.0.1"
    assert (daemon.folder / "state/control.sock").stat().st_mode & 0o777 == 0o660
    with socket.create_connection((address.hostname, address.port)) as stalled:
        stalled.sendall(b"GET /status.json HTT")
        wait_until(lambda: len(daemon.items()) > 8)
        before, text = len(daemon.items()), fetch(daemon, "/metrics")[1]
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    graded = {each.labels["grade"]: each.value for each in samples if each.name == "teasort_graded_total"}
    refused = sum(each.value for each in samples if each.name == "teasort_refused_total")
    assert list(graded) == list(ODD_NAMES)
    wait_until(lambda: before <= sum(graded.values()) + refused <= len(daemon.items()))
    assert [each.labels["name"] for each in samples if each.name == "teasort_lot_info"] == [LOT]

    assert fetch(daemon, "/", "POST")[0] == 501
    assert fetch(daemon, "/../line.toml")[0] == 404
    assert fetch(daemon, "/status.json", Host="elsewhere.example")[0] == 403
    shown = daemon.ask("status").stdout
    assert all(part in shown for part in (r"two\nlines", r'1">\n=1+1 一芽', daemon.url))

    heard = list(LineReader().feed("\r\n".join(daemon.terminal.lines()).encode()))
    assert (LOT,) in [line.words for line in heard if line.kind == "lot"]
    assert {line.words[0] for line in heard if line.kind == "item"} <= {*ODD_NAMES, "-"}
