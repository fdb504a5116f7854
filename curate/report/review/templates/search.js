"use strict";
// Text as a search sees it: without case or accents, and with one kind of apostrophe, quotation mark, dash and space.
const folded = (text) => text
  .replace(/[‘’‚‛ʼʻʾʿʹ′`´＇]/g, "'").replace(/[“”„‟«»″]/g, '"').replace(/[‐-―−]/g, "-")
  .normalize("NFKD").replace(/[\p{M}\p{Cf}]/gu, "").toLowerCase().replaceAll("ς", "σ").replace(/\s+/g, " ");

// Highlights the folded `words` wherever they stand in one of `elements`.
function highlight(elements, words) {
  const ranges = [];
  for (const element of words ? elements : []) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    const places = [];
    let text = "";
    while (walker.nextNode()) {
      for (const { 0: character, index } of walker.currentNode.data.matchAll(/\s+|./gsu)) {
        text += folded(character);
        while (places.length < text.length) places.push([walker.currentNode, index, index + character.length]);
      }
    }
    for (let at = text.indexOf(words); at >= 0; at = text.indexOf(words, at + words.length)) {
      const [[startContainer, startOffset], [endContainer, , endOffset]] = [places[at], places[at + words.length - 1]];
      ranges.push(new StaticRange({ startContainer, startOffset, endContainer, endOffset }));
    }
  }
  CSS.highlights?.set("found", new Highlight(...ranges));
}
