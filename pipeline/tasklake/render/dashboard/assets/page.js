"use strict";
// What fits a card on A4 or Letter. Paper is laid out after the last script has run, so narrower paper scales it down.
const PRINTED_SIZE = [660, 200];

// Plotly reads a few HTML tags in names, links among them.
const asText = (name) => name.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function periodAxis({ periods, ticks }, width) {
  const step = Math.ceil(periods.length / Math.max(1, Math.floor((width - 50) / 75)));
  const stepped = (list) => list.filter((_, place) => place % step === 0);
  // Room on both sides keeps a single bar from filling the chart.
  const room = 0.5 + Math.max(0, 3 - periods.length) / 2;
  const range = [-room, periods.length - 1 + room];
  return { type: "category", tickvals: stepped(periods), ticktext: stepped(ticks), tickangle: 0, range };
}

function amountAxis({ periods, series, is_money }) {
  const highest = Math.max(...periods.map((_, place) => series.reduce((sum, { y }) => sum + y[place], 0)));
  if (is_money) return { tickformat: highest >= 10 ? "$,.0f" : highest >= 0.1 ? "$,.2f" : "$.2~r" };
  return { tickformat: ",d", dtick: highest < 10 ? Math.ceil(highest / 4) || 1 : undefined };
}

function draw(element, [width, height] = [element.clientWidth, element.clientHeight]) {
  if (!element.clientWidth) return;
  const chart = JSON.parse(element.dataset.chart);
  const traces = chart.series.map(({ name, colour, y, text }) => ({
    type: "bar", name: asText(name), x: chart.periods, y, customdata: text.map(asText),
    hovertemplate: "%{customdata}", marker: { color: colour, line: { width: 0 } },
  }));
  const fixed = { automargin: true, fixedrange: true, ticklabelstandoff: 5 };
  Plotly.react(element, traces, {
    width, height, barmode: "relative", showlegend: false, hovermode: "x unified",
    dragmode: false, // Or Plotly would keep a swipe for itself, and the page would not scroll.
    margin: { t: 12, r: 16, b: 24, l: 8 }, font: { family: "system-ui, sans-serif" },
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)", hoverlabel: { bgcolor: "white", font: { color: "#1c2733" } },
    xaxis: { ...fixed, ...periodAxis(chart, width) },
    yaxis: { ...fixed, rangemode: "tozero", nticks: 6, ...amountAxis(chart) },
  }, { displayModeBar: false });
  element.querySelectorAll(".main-svg").forEach((svg) => svg.setAttribute("viewBox", `0 0 ${width} ${height}`));
}

const charts = [...document.querySelectorAll(".chart")];
const drawAll = (size) => charts.forEach((chart) => draw(chart, size));
addEventListener("resize", () => drawAll());
addEventListener("beforeprint", () => drawAll(PRINTED_SIZE));
addEventListener("beforeprint", () => (document.querySelector("#how").open = true));
addEventListener("afterprint", () => drawAll());
matchMedia("print").addEventListener("change", ({ matches }) => drawAll(matches ? PRINTED_SIZE : undefined));

for (const choice of document.querySelectorAll(".choice")) {
  const buttons = [...choice.children];
  const groupings = choice.closest("section").querySelectorAll(".grouping");
  buttons.forEach((button, chosen) => button.addEventListener("click", () => {
    buttons.forEach((each) => each.setAttribute("aria-pressed", each === button));
    groupings.forEach((grouping, place) => (grouping.hidden = place !== chosen));
    drawAll();
  }));
}
// A click on an id selects it, and must not fold its tree.
for (const id of document.querySelectorAll("summary .id")) id.addEventListener("click", (event) => event.preventDefault());
drawAll();
