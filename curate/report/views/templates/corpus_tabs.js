"use strict";
for (const list of document.querySelectorAll("[role=tablist]")) {
  const tabs = [...list.querySelectorAll("[role=tab]")];
  const select = (chosen) => {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", tab === chosen);
      document.getElementById(tab.getAttribute("aria-controls")).classList.toggle("closed", tab !== chosen);
    }
  };
  select(tabs.find((tab) => tab.getAttribute("aria-selected") === "true") ?? tabs[0]);
  for (const tab of tabs) {
    tab.addEventListener("click", () => {
      select(tab);
      drawCharts();
    });
  }
}
