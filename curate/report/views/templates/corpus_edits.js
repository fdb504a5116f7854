"use strict";
// Corpus text reaches the page only through textContent and append, so it stays text.
(() => {
  const PAGE = 5;
  const byId = (id) => document.getElementById(id);
  const edits = JSON.parse(byId("edit-samples").textContent);
  const [sample, step, reason, mark, search] = ["sample", "step", "reason", "mark", "search"].map((name) => byId(`edit-${name}`));
  const marks = new Map();
  let shown = PAGE;
  let unsaved = false;

  for (const [select, field] of [[step, "step"], [reason, "reason"]]) {
    const values = [...new Set(edits.map((edit) => edit[field]))].sort();
    select.append(...values.map((value) => new Option(value, value)));
    select.hidden = values.length < 2;
  }

  function matching() {
    const words = search.value.trim().toLowerCase();
    const searched = (edit) => [edit.text, edit.title, ...edit.pieces.map(([, after]) => after)].join("\n").toLowerCase();
    const found = edits.filter((edit) =>
      (!sample.value || sample.value in edit.samples)
      && (!step.value || edit.step === step.value)
      && (!reason.value || edit.reason === reason.value)
      && (!mark.value || (marks.get(edit) ?? "unread") === mark.value)
      && searched(edit).includes(words));
    return sample.value ? found.sort((a, b) => a.samples[sample.value] - b.samples[sample.value]) : found;
  }

  const element = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });

  function item(edit) {
    const row = byId("edit-template").content.firstElementChild.cloneNode(true);
    row.querySelector("cite").textContent = edit.title ?? `${edit.source} row ${edit.row}`;
    row.querySelector(".badge").textContent = step.hidden ? edit.reason : `${edit.step}: ${edit.reason}`;
    row.querySelector(".edit-score").textContent = edit.score === null ? "" : `score ${edit.score.toFixed(2)}`;
    const pieces = edit.pieces.flatMap(([before, after]) => {
      if (after === null) return [before];
      return [element("del", before, after ? "replaced" : ""), ...(after ? [element("ins", after)] : [])];
    });
    row.querySelector(".edit-text").append(element("span", edit.lead, "context"), ...pieces, element("span", edit.trail, "context"));
    row.querySelector(".edit-marks").hidden = !edit.markable;
    const buttons = [...row.querySelectorAll("button")];
    const press = () => buttons.forEach((button) => button.setAttribute("aria-pressed", marks.get(edit) === button.value));
    for (const button of buttons) {
      button.addEventListener("click", () => {
        if (marks.get(edit) === button.value) marks.delete(edit); else marks.set(edit, button.value);
        unsaved = marks.size > 0;
        press();
        countMarks();
      });
    }
    press();
    return row;
  }

  function list() {
    const found = matching();
    byId("edit-list").replaceChildren(...found.slice(0, shown).map(item));
    byId("edit-count").textContent = found.length
      ? `${sample.selectedOptions[0].text}: showing ${Math.min(shown, found.length)} of ${found.length}.`
      : "No sampled edit matches. curate diff RUN shows them all.";
    byId("edit-more").disabled = shown >= found.length;
  }

  function countMarks() {
    const wrong = [...marks.values()].filter((value) => value === "wrong").length;
    byId("mark-count").textContent = marks.size ? `${marks.size} marked, ${wrong} wrong` : "";
    byId("save-marks").disabled = !marks.size;
  }

  function save() {
    const saved = [...marks].map(([edit, verdict]) => ({
      text: edit.text, group: edit.group, method: edit.method, reason: edit.reason, score: edit.score,
      wrong: verdict === "wrong", sample: ["random", "surest", "doubtful"].find((pool) => pool in edit.samples),
      source: edit.source, row: edit.row, title: edit.title,
    }));
    const content = { format_version: Number(byId("edit-samples").dataset.marksVersion), marks: saved };
    const href = URL.createObjectURL(new Blob([JSON.stringify(content, null, 1)], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: "marks.json" }).click();
    unsaved = false;
  }

  for (const control of [sample, step, reason, mark, search]) {
    control.addEventListener("input", () => { shown = PAGE; list(); });
  }
  byId("edit-more").addEventListener("click", () => { shown += 4 * PAGE; list(); });
  byId("save-marks").addEventListener("click", save);
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  list();
})();
