"use strict";
// Draws each [data-chart] from its figure, once it is visible and whenever its width changes.
const drawCharts = (() => {
  const figures = JSON.parse(document.getElementById("charts").textContent);
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(name).trim();
  const axis = {
    gridcolor: colour("--grid"), zerolinecolor: colour("--before"), automargin: true, ticks: "", fixedrange: true,
    title: { font: { size: 12, color: colour("--muted") }, standoff: 8 },
  };
  const template = { layout: {
    font: { family: style.fontFamily, size: 12.5, color: colour("--ink") },
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 8, r: 12, t: 8, b: 8 }, xaxis: axis, yaxis: axis, hovermode: "closest", dragmode: false,
    hoverlabel: { bgcolor: "#fff", bordercolor: colour("--before"), font: { color: colour("--ink") }, align: "left" },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
  } };

  function draw(element) {
    const width = element.clientWidth;
    if (!width || Number(element.dataset.width) === width) return;
    element.dataset.width = width;
    const { data, layout } = structuredClone(figures[element.dataset.chart]);
    Plotly.newPlot(element, data, { height: 320, ...layout, width, template }, { displayModeBar: false });
  }

  const elements = document.querySelectorAll("[data-chart]");
  const drawAll = () => elements.forEach(draw);
  for (const element of elements) element.style.height = `${figures[element.dataset.chart].layout?.height ?? 320}px`;
  addEventListener("resize", drawAll);
  document.addEventListener("toggle", drawAll, true);
  // Print styles apply too late to be measured, so a class lays the page out at paper width first.
  for (const [event, printing] of [["beforeprint", true], ["afterprint", false]]) {
    addEventListener(event, () => {
      document.documentElement.classList.toggle("printing", printing);
      drawAll();
    });
  }
  addEventListener("DOMContentLoaded", drawAll);
  return drawAll;
})();
