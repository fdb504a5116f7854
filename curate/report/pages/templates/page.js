"use strict";
// Draws each [data-chart] from its figure, once it is visible and whenever its width or the theme changes.
const drawCharts = (() => {
  const figures = JSON.parse(document.getElementById("charts").textContent);
  const style = getComputedStyle(document.body);
  const axis = {
    gridcolor: "var(--grid)", zerolinecolor: "var(--before)", automargin: true, ticks: "", fixedrange: true,
    title: { font: { size: 12, color: "var(--muted)" }, standoff: 8 },
  };
  const template = { layout: {
    font: { family: style.fontFamily, size: 12.5, color: "var(--ink)" },
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 8, r: 12, t: 8, b: 8 }, xaxis: axis, yaxis: axis, hovermode: "closest", dragmode: false,
    hoverlabel: { bgcolor: "var(--paper)", bordercolor: "var(--before)", font: { color: "var(--ink)" }, align: "left" },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    shapedefaults: { line: { color: "var(--ink)" } },
  } };
  // Plotly can't read the style sheet's variables.
  const themed = (figure) => JSON.parse(JSON.stringify(figure).replace(/var\((--[a-z-]+)\)/g, (_, name) => style.getPropertyValue(name).trim()));

  function draw(element) {
    const width = element.clientWidth;
    const look = `${width} ${style.colorScheme}`;
    if (!width || element.dataset.look === look) return;
    element.dataset.look = look;
    const { data, layout } = figures[element.dataset.chart];
    Plotly.newPlot(element, themed(data), themed({ height: 320, ...layout, width, template }), { displayModeBar: false });
  }

  const elements = document.querySelectorAll("[data-chart]");
  const drawAll = () => elements.forEach(draw);
  for (const element of elements) element.style.height = `${figures[element.dataset.chart].layout?.height ?? 320}px`;
  addEventListener("resize", drawAll);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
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
