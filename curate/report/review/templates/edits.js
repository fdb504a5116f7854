"use strict";
// Corpus text reaches the page only through textContent and append, so it stays text.
(() => {
  const byId = (id) => document.getElementById(id);
  const review = JSON.parse(byId("review-data").textContent);
  const [order, step, reason, mentions, state, search, size] = ["order", "step", "reason", "mentions", "mark", "search", "size"]
    .map((name) => byId(`edit-${name}`));
  const list = byId("edit-list");

  // A piece is a text that stayed, or an edit as [before, after].
  const side = (pieces, which) => pieces.map((piece) => (typeof piece === "string" ? piece : piece[which])).join("");
  const edits = review.edits;
  for (const edit of edits) {
    Object.assign(edit, { text: side(edit.pieces, 0), method: review.steps[edit.step].method });
    edit.key = edit.markable ? Marks.keyOf(edit) : null;
  }
  const markable = edits.filter((edit) => edit.markable);
  const marks = new Marks(review.run, review.marks_version, showMarks);
  const verdictOn = (edit) => (marks.has(edit.key) ? (marks.get(edit.key).wrong ? "wrong" : "right") : edit.markable ? "unread" : "");
  let found = [];
  let first = 0;
  let unsaved = false;

  // Choosing and ordering

  const ORDERS = {
    random: () => 0,
    corpus: (a, b) => a.source.localeCompare(b.source, "en", { numeric: true }) || a.row - b.row || a.step - b.step || a.start - b.start,
    surest: (a, b) => b.sureness - a.sureness,
    doubtful: (a, b) => a.sureness - b.sureness,
  };
  const words = () => folded(search.value).trim();
  const pageSize = () => Number(size.value) || edits.length;

  function searched(edit) {
    const all = [...edit.lead, ...edit.pieces, ...edit.trail];
    return edit.searched ??= [side(all, 0), side(all, 1), edit.title ?? "", edit.field ?? ""].map(folded).join("\n");
  }

  function choose() {
    const wanted = words();
    found = edits.filter((edit) =>
      (!step.value || edit.step === Number(step.value))
      && (!reason.value || edit.reason === reason.value)
      && (!mentions.value || edit.mentions.includes(mentions.value))
      && (!state.value || verdictOn(edit) === state.value)
      && (!wanted || searched(edit).includes(wanted))).sort(ORDERS[order.value]);
    show(0);
  }

  // Showing

  const element = (tag, ...children) => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };
  const flat = (text) => text.replace(/\s*\n\s*/g, " ¶ ");
  const drawn = (pieces) => pieces.flatMap((piece) => (typeof piece === "string"
    ? [flat(piece)]
    : ["del", "ins"].flatMap((tag, which) => (piece[which] ? [element(tag, flat(piece[which]))] : []))));
  const number = (amount) => amount.toLocaleString("en");

  function item(edit) {
    const row = byId("edit-template").content.firstElementChild.cloneNode(true);
    const part = (name) => row.querySelector(`.edit-${name}`);
    const place = `${edit.source} row ${edit.row}`.trim();
    part("title").textContent = edit.title ?? place;
    part("reason").textContent = step.hidden ? edit.reason : `${review.steps[edit.step].name}: ${edit.reason}`;
    part("facts").textContent = [
      edit.field,
      review.steps[edit.step].has_several_groups && edit.group,
      edit.score !== null && `score ${edit.score.toFixed(2)}`,
      edit.title && place,
      !edit.markable && "cut short, so it can't be marked",
    ].filter(Boolean).join(" · ");
    for (const name of ["lead", "pieces", "trail"]) part(name).append(...drawn(edit[name]));
    part("marks").hidden = !edit.markable;
    return row;
  }

  // Shows the page of the list that holds `found[place]`.
  function show(place) {
    first = place - (place % pageSize());
    const shown = found.slice(first, first + pageSize());
    list.replaceChildren(...shown.map(item));
    highlight(list.querySelectorAll(".edit-title, .edit-text"), words());
    const whole = found.length < edits.length ? ` that match, out of ${number(edits.length)}` : "";
    byId("edit-count").textContent = found.length
      ? `${number(first + 1)} to ${number(first + shown.length)} of ${number(found.length)}${whole}`
      : `None of the ${number(edits.length)} edits on this page matches.`;
    byId("edit-previous").disabled = !first;
    byId("edit-next").disabled = first + shown.length >= found.length;
    showMarks();
  }

  // Only an unbroken stretch from the top of the random order is a fair sample: a reader who skips has chosen.
  function randomSample() {
    const broken = new Set();
    return markable.filter((edit) => edit.drawn && !broken.has(edit.step) && (marks.has(edit.key) || !broken.add(edit.step)));
  }

  function showMarks() {
    [...list.children].forEach((row, place) => {
      row.dataset.mark = verdictOn(found[first + place]);
      for (const button of row.querySelectorAll("button")) button.setAttribute("aria-pressed", button.value === row.dataset.mark);
    });
    const wrongIn = (some) => some.filter((edit) => verdictOn(edit) === "wrong").length;
    const done = markable.filter((edit) => marks.has(edit.key));
    const sample = randomSample();
    const elsewhere = marks.size - new Set(done.map((edit) => edit.key)).size;
    byId("mark-count").textContent = [
      `${number(done.length)} of ${number(markable.length)} marked, ${number(wrongIn(done))} wrong`,
      sample.length && `random sample: ${number(sample.length - wrongIn(sample))} of ${number(sample.length)} right`,
      elsewhere && `${number(elsewhere)} more on other edits`,
    ].filter(Boolean).join(" · ");
    Object.assign(byId("mark-progress"), { max: markable.length || 1, value: done.length });
    byId("save-marks").disabled = byId("clear-marks").disabled = !marks.size;
    byId("edit-unread").disabled = done.length === markable.length;
    byId("marks-at-risk").hidden = marks.areKept;
  }

  // Moving and marking

  const placeOf = (target) => (list.contains(target) && target !== list ? first + [...list.children].indexOf(target.closest("li")) : null);

  function focus(place) {
    if (!found[place]) return;
    if (!list.children[place - first]) show(place);
    const row = list.children[place - first];
    // The bar is taller where it wraps.
    row.style.scrollMarginBottom = `${byId("marks-bar").offsetHeight + 8}px`;
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  }

  function focusUnread(after) {
    const isUnread = (edit) => verdictOn(edit) === "unread";
    const later = found.findIndex((edit, place) => place > after && isUnread(edit));
    focus(later < 0 ? found.findIndex(isUnread) : later);
  }

  function mark(place, verdict) {
    const { key, text, group, method, reason, score, source, row, title } = found[place];
    if (!key) return;
    if (verdict) marks.put({ text, group, method, reason, score, wrong: verdict === "wrong", sample: marks.get(key)?.sample, source, row, title });
    else marks.remove(key);
    unsaved = true;
    showMarks();
  }

  const markAndMove = (verdict) => (place) => {
    mark(place, verdict);
    focus(Math.min(place + 1, found.length - 1));
  };
  const KEYS_ON_AN_EDIT = {
    r: markAndMove("right"), w: markAndMove("wrong"), u: (place) => mark(place, null), n: focusUnread,
    j: (place) => focus(place + 1), k: (place) => focus(place - 1),
    arrowdown: (place) => focus(place + 1), arrowup: (place) => focus(place - 1),
    "/": () => search.focus(),
  };
  const KEYS_ELSEWHERE = { j: () => focus(first), k: () => focus(first), n: () => focusUnread(-1), "/": () => search.focus() };

  document.addEventListener("keydown", (event) => {
    const { target, key, ctrlKey, metaKey, altKey } = event;
    if (target === search && key === "Enter") focus(first);
    if (ctrlKey || metaKey || altKey || target.closest("input, select, dialog")) return;
    const place = placeOf(target);
    const action = (place === null ? KEYS_ELSEWHERE : KEYS_ON_AN_EDIT)[key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action(place);
  });
  list.addEventListener("click", ({ target }) => {
    if (target.matches("button")) mark(placeOf(target), target.getAttribute("aria-pressed") === "true" ? null : target.value);
  });
  list.addEventListener("focusin", ({ target }) => target.matches("button:focus-visible") && target.closest("li").scrollIntoView({ block: "center" }));

  // Files

  // Where a file disagrees with the page, the file counts, as the last of several does for --marks.
  async function load(file) {
    const byText = Map.groupBy(markable, (edit) => edit.text.trim());
    const earlier = new Map(marks);
    for (const loaded of await marks.read(file)) {
      // A mark that names no method or group is meant for any.
      const own = byText.get(loaded.text.trim())?.find((edit) => ["method", "group"].every((name) => (loaded[name] ?? edit[name]) === edit[name]));
      const named = own ? { ...loaded, method: own.method, group: own.group } : loaded;
      marks.put({ ...named, sample: marks.get(Marks.keyOf(named))?.sample === "random" ? "random" : named.sample });
    }
    const changed = [...earlier].filter(([key, { wrong }]) => marks.get(key).wrong !== wrong).length;
    return `${file.name} added ${number(marks.size - earlier.size)} and changed ${number(changed)} of your marks.`;
  }

  byId("marks-file").addEventListener("change", async ({ target }) => {
    const said = [];
    for (const file of [...target.files]) said.push(await load(file).catch((error) => error.message));
    target.value = "";
    byId("mark-message").textContent = said.join(" ");
    choose();
  });

  const CLICKS = {
    "edit-previous": () => focus(first - pageSize()),
    "edit-next": () => focus(first + pageSize()),
    "edit-unread": () => focusUnread(-1),
    "load-marks": () => byId("marks-file").click(),
    "save-marks": () => {
      marks.download(new Set(randomSample().map((edit) => edit.key)));
      unsaved = false;
    },
    "clear-marks": () => {
      if (!confirm(`Clear all ${number(marks.size)} marks on this run? Files that you saved keep theirs.`)) return;
      for (const key of [...marks.keys()]) marks.remove(key);
      byId("mark-message").textContent = "";
      choose();
    },
  };
  for (const [id, action] of Object.entries(CLICKS)) byId(id).addEventListener("click", action);
  addEventListener("beforeunload", (event) => unsaved && !marks.areKept && event.preventDefault());

  reason.append(...[...new Set(edits.map((edit) => edit.reason))].sort().map((name) => new Option(name, name)));
  step.append(...[...new Set(edits.map((edit) => edit.step))].sort((a, b) => a - b).map((own) => new Option(review.steps[own].name, own)));
  mentions.append(...[...new Set(edits.flatMap((edit) => edit.mentions))].sort().map((name) => new Option(`On ${review.labels[name]}`, name)));
  for (const select of [step, reason, mentions]) select.hidden = select.length <= 2;
  for (const control of [order, step, reason, mentions, state, search, size]) control.addEventListener("input", choose);

  // Counts elsewhere on the page lead to the edits behind them.
  document.addEventListener("click", ({ target }) => {
    if (!target.dataset.edits) return;
    const wanted = JSON.parse(target.dataset.edits);
    for (const [name, control] of Object.entries({ step, reason, mentions, state, search })) {
      control.value = wanted[name] ?? "";
      // A sample may hold none of them.
      if (control.selectedIndex < 0) control.append(new Option(wanted[name], wanted[name], false, true));
      control.hidden &&= control.length <= 2;
    }
    choose();
  });
  choose();
})();
