"use strict";
// Tabs. A link to a tab selects it.
for (const list of document.querySelectorAll("[role=tablist]")) {
  const tabs = [...list.querySelectorAll("[role=tab]")];
  const panelOf = (tab) => document.getElementById(tab.getAttribute("aria-controls"));
  const select = (chosen) => {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", tab === chosen);
      panelOf(tab).classList.toggle("closed", tab !== chosen);
    }
  };
  const followLink = () => {
    const linked = tabs.find((tab) => `#${encodeURIComponent(tab.id)}` === location.hash);
    if (linked) select(linked);
    drawCharts();
  };
  select(tabs.find((tab) => tab.getAttribute("aria-selected") === "true") ?? tabs[0]);
  for (const event of ["hashchange", "DOMContentLoaded"]) addEventListener(event, followLink);
  for (const tab of tabs) {
    tab.addEventListener("click", () => {
      select(tab);
      drawCharts();
    });
  }
}

// The sentences behind a number. Corpus text reaches the page only through append, so it stays text.
(() => {
  const evidence = JSON.parse(document.getElementById("evidence-data").textContent);
  const dialog = document.getElementById("evidence");
  const element = (tag, className, ...children) => {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  };
  const REMARKS = { negated: "negated", untied: "not said of the group" };

  const piece = (kind) => ([text, note]) => {
    if (!note) return [text];
    if (note === "term") return [element("b", "", text)];
    return [element("mark", note === "untied" ? note : kind, text), ...(note in REMARKS ? [element("sup", "", REMARKS[note])] : [])];
  };
  const quotes = ({ heading, kind, sentences }) => [
    element("h4", "", heading),
    element("ul", "quotes", ...sentences.map(([pieces, origin]) =>
      element("li", "", element("bdi", "", ...pieces.flatMap(piece(kind))), " ", element("cite", "", origin)))),
  ];

  for (const place of document.querySelectorAll("[data-quotes]")) place.append(...quotes(evidence[place.dataset.quotes].parts[0]));
  document.addEventListener("click", ({ target }) => {
    const opening = evidence[target.closest("[data-opens]")?.dataset.opens];
    if (!opening) return;
    document.getElementById("evidence-title").textContent = opening.title;
    document.getElementById("evidence-quotes").replaceChildren(...opening.parts.flatMap(quotes));
    dialog.showModal();
    dialog.scrollTop = 0;
  });
  // Its children fill it, so only a press on the backdrop reaches the dialog itself.
  dialog.addEventListener("mousedown", ({ target, offsetX }) => {
    if (target === dialog && !(offsetX >= dialog.clientWidth && offsetX <= dialog.offsetWidth)) dialog.close();
  });
})();
