"use strict";
// A reader's marks on one run. The browser keeps each as an item of its own, so that two tabs never undo each other.
class Marks extends Map {
  // False once the browser has refused to keep one.
  areKept = true;

  constructor(run, version, onChange) {
    super();
    Object.assign(this, { prefix: `curate marks ${version} ${run} `, version });
    this.#inStorage(() => Object.keys(localStorage).forEach((name) => this.#recall(name, localStorage.getItem(name))));
    addEventListener("storage", ({ key, newValue }) => {
      if (key === null) this.clear(); else this.#recall(key, newValue);
      onChange();
    });
  }

  // --keep spares a sentence wherever it occurs, so its copies share one mark.
  static keyOf = ({ method, group, text }) => JSON.stringify([method ?? null, group ?? null, text.trim()]);

  #inStorage(action) {
    try { action(); } catch { this.areKept = false; }
  }

  #recall(name, stored) {
    if (!name.startsWith(this.prefix)) return;
    const key = name.slice(this.prefix.length);
    const [method, group, text] = JSON.parse(key);
    if (stored === null) this.delete(key); else this.set(key, { text, group, method, ...JSON.parse(stored) });
  }

  put(mark) {
    const { method, group, text, ...rest } = mark;
    this.set(Marks.keyOf(mark), mark);
    this.#inStorage(() => localStorage.setItem(this.prefix + Marks.keyOf(mark), JSON.stringify(rest)));
  }

  remove(key) {
    this.delete(key);
    this.#inStorage(() => localStorage.removeItem(this.prefix + key));
  }

  // The marks in a file, or an error that says what is wrong with it.
  async read(file) {
    const content = await file.text().then(JSON.parse).catch(() => null);
    if (!Number.isInteger(content?.format_version) || !Array.isArray(content.marks)) {
      throw new Error(`${file.name} is not a marks file. Choose one that this page saved.`);
    }
    if (content.format_version > this.version) throw new Error(`${file.name} is from a newer curate. Upgrade, and make this page again.`);
    const faulty = content.marks.findIndex((mark) => typeof mark?.text !== "string" || typeof mark.wrong !== "boolean");
    if (faulty >= 0) throw new Error(`${file.name}: mark ${faulty + 1} needs a "text" and a "wrong" of true or false. Correct it.`);
    return content.marks;
  }

  // `drawn` has the keys of those that make up a random sample.
  download(drawn) {
    const marks = [...this].map(([key, mark]) => ({ ...mark, sample: drawn.has(key) ? "random" : mark.sample ?? null }));
    const content = JSON.stringify({ format_version: this.version, marks }, null, 1);
    const href = URL.createObjectURL(new Blob([content], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: "marks.json" }).click();
  }
}
