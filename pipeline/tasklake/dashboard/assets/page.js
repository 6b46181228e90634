"use strict";
const charts = JSON.parse(document.getElementById("charts").textContent);
const COLOURS = ["#2f6db5", "#e08a2e", "#3d9970", "#8e6bbf", "#d1574f", "#3aa6b9", "#c9a227", "#c46a9c", "#98a4b0"];
const STATUS_COLOURS = {
  IDLE: "#98a4b0", QUEUED: "#3aa6b9", WORKING: "#2f6db5", REQUIRES_ACTION: "#e08a2e", SUSPENDING: "#c46a9c",
  SUSPENDED: "#8e6bbf", COMPLETED: "#3d9970", FAILED: "#d1574f", CANCELLED: "#5d6b7a", UNOBSERVED: "#d9dee3",
};
const ENDED = ["COMPLETED", "FAILED", "CANCELLED"];

// Plotly reads a few HTML tags in names, links among them.
const asText = (name) => name.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function draw(id, traces, yaxis, showlegend) {
  const layout = {
    barmode: "relative", hovermode: "x unified", dragmode: false, showlegend,
    legend: { orientation: "h", y: -0.18, traceorder: "normal" },
    margin: { t: 16, r: 8, b: 36, l: 8 },
    font: { family: "system-ui, sans-serif", color: "#5d6b7a" },
    xaxis: { type: "date", automargin: true },
    yaxis: { gridcolor: "#eef1f4", automargin: true, rangemode: "tozero", ...yaxis },
  };
  if (!traces.some((trace) => trace.x.length)) {
    layout.xaxis.visible = layout.yaxis.visible = false;
    layout.annotations = [{ text: "Nothing to draw", showarrow: false, xref: "paper", yref: "paper" }];
  }
  Plotly.react(id, traces, layout, { displayModeBar: false, responsive: true });
}

function showCost(chosen) {
  const traces = charts.costs[chosen].map((group, n) => ({
    type: "bar", name: asText(group.name), x: group.x, y: group.y, customdata: group.text,
    hovertemplate: "%{customdata}", marker: { color: COLOURS[n] },
  }));
  draw("cost-chart", traces, { tickprefix: "$" }, false);
  document.querySelectorAll(".cost-table").forEach((table, n) => {
    table.hidden = n !== chosen;
    table.querySelectorAll(".swatch").forEach((swatch, row) => (swatch.style.background = COLOURS[row]));
  });
}

function showStatus(withEnded) {
  const traces = charts.status.filter((line) => withEnded || !ENDED.includes(line.name)).map((line) => ({
    type: "bar", name: asText(line.name.toLowerCase().replaceAll("_", " ")), x: line.x, y: line.y,
    marker: { color: STATUS_COLOURS[line.name] ?? "#c9a227" },
  }));
  draw("status-chart", traces, { hoverformat: ",d" }, true);
}

function offer(id, show) {
  const buttons = [...document.querySelectorAll(`#${id} button`)];
  buttons.forEach((button, n) => button.addEventListener("click", () => {
    buttons.forEach((each) => each.setAttribute("aria-pressed", each === button));
    show(n);
  }));
  show(0);
}

offer("cost-choice", showCost);
offer("status-choice", showStatus);
