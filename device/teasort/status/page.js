"use strict";
// Names come from users, so they enter the page only as text nodes.

const POLL_MS = 1000;
const LEAST_SPANS = 24;

const byId = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const count = (number) => number.toLocaleString("en");
const words = (name) => name.replaceAll("_", " ");

function make(tag, { style = {}, ...properties }, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  node.append(...children);
  return node;
}

function namedRow(name, colour, className, cells) {
  return make("div", { className: "row", style: { "--colour": colour } },
    make("span", { className: "name" }, name), make("div", { className }, ...cells));
}

function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${seconds} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function showState(state) {
  byId("state").textContent = byId("state").dataset.state = state;
  document.title = `${state} · teasort ${byId("host").textContent}`;
}

function showFigures(status) {
  const figures = [
    ["Lot", status.lot ?? "none"],
    ["Items", count(status.items)],
    ["Items a second", status.items_per_s.toFixed(1)],
    ["Belt", status.speed_mm_s === null ? "none" : `${(status.speed_mm_s / 1000).toFixed(2)} m/s`],
    ["Late pulses", count(status.withheld.late ?? 0)],
    ["Model", status.model],
  ];
  byId("figures").replaceChildren(
    ...figures.map(([title, value]) => make("div", {}, make("dt", {}, title), make("dd", {}, value))));
  byId("footer").textContent =
    `Running for ${duration(status.running_s)}, with ${count(status.dropped_frames)} frames dropped.`;
}

function showAlarms(alarms) {
  byId("alarms").replaceChildren(...alarms.map((alarm) =>
    make("li", { className: alarm.holds_gates ? "holds" : "" },
      make("strong", {}, alarm.name), `: ${alarm.cause}.`, alarm.holds_gates ? " No gate fires." : "")));
}

function showLive(live) {
  byId("live").hidden = !live;
  byId("no-picture").hidden = Boolean(live);
  if (!live) return;
  byId("picture").src = live.uri;
  byId("boxes").replaceChildren(...live.boxes.map(({ box, label, colour }) => {
    const [left, top, width, height] = box.map(percent);
    const className = `${box[0] > 0.7 ? "right" : ""} ${box[1] < 0.05 ? "top" : ""}`;
    return make("div", { className, style: { left, top, width, height, "--colour": colour } },
      make("span", {}, label));
  }));
}

function showShares(status) {
  const largest = Math.max(...status.shares.map((share) => share.by_count), 0.01);
  byId("shares-title").textContent = status.lot === null ? "Shares since the start" : "Shares of this lot";
  byId("shares").replaceChildren(...status.shares.map((share) =>
    make("tr", { style: { "--colour": share.colour } },
      make("td", { className: "name" }, share.grade ?? `refused: ${words(share.reason)}`),
      make("td", {}, make("div", { className: "bar", style: { width: percent(share.by_count / largest) } })),
      ...[count(share.items), percent(share.by_count), share.area ? percent(share.by_area) : "-"]
        .map((text) => make("td", {}, text)))));
  const withheld = Object.entries(status.withheld).map(([reason, items]) => `${count(items)} ${words(reason)}`);
  byId("withheld").textContent = `Pulses withheld: ${withheld.join(", ") || "none"}.`;
}

// Stacked bars, with the newest at the right. A layer's heights are shares of the chart's.
function drawBars(svg, spans, layers) {
  const floors = layers[0].heights.map(() => 1);
  svg.setAttribute("viewBox", `${floors.length - spans} 0 ${spans} 1`);
  svg.replaceChildren(...layers.map(({ colour, heights }) => {
    const path = document.createElementNS(svg.namespaceURI, "path");
    path.setAttribute("fill", colour);
    path.setAttribute("d", heights.map((height, x) => `M${x} ${floors[x] -= height}h1v${height}h-1z`).join(""));
    return path;
  }));
}

function showHistory({ span_s, rows }) {
  const totals = rows[0].items.map((_, span) => rows.reduce((sum, row) => sum + row.items[span], 0));
  const spans = Math.max(LEAST_SPANS, totals.length);
  const topRate = Math.max(1, Math.ceil(1.1 * Math.max(...totals) / span_s));
  byId("rate-top").textContent = topRate;
  byId("since").textContent = `${duration(spans * span_s)} ago`;
  drawBars(byId("rate"), spans, [{ colour: "#4f9a6e", heights: totals.map((items) => items / span_s / topRate) }]);
  drawBars(byId("mix"), spans, rows.map(({ colour, items }) =>
    ({ colour, heights: items.map((each, span) => each / (totals[span] || 1)) })));
}

function showRecent(recent) {
  const rows = recent.map(({ grade, colour, items }) =>
    namedRow(grade ?? "refused", colour, "thumbnails", items.map(({ uri, label }) =>
      make("figure", {}, make("img", { src: uri, alt: "" }), make("figcaption", {}, words(label))))));
  byId("recent").replaceChildren(...(rows.length ? rows : [make("p", { className: "faint" }, "None yet.")]));
}

function showGates(gates) {
  byId("gates").replaceChildren(...gates.filter((gate) => gate.channel === 1).map(({ grade, colour }) =>
    namedRow(grade, colour, "outputs", gates.filter((gate) => gate.grade === grade).map((gate) =>
      make("div", { className: gate.idle_s !== null && gate.idle_s < 1 ? "lit" : "" },
        count(gate.items), make("small", {}, `pin ${gate.pin}`))))));
}

function show(status) {
  byId("host").textContent = status.host;
  showState(status.state);
  showAlarms(status.alarms);
  showFigures(status);
  showLive(status.live);
  showShares(status);
  showHistory(status.history);
  showRecent(status.recent);
  showGates(status.gates);
}

async function poll() {
  if (!document.hidden) {
    const status = await fetch("status.json", { signal: AbortSignal.timeout(4 * POLL_MS) })
      .then((response) => response.json())
      .catch(() => null);
    document.body.classList.toggle("offline", !status);
    if (status) show(status);
    else showState("no answer");
  }
  setTimeout(poll, POLL_MS);
}

poll();
