// Highlights the sentence that is being read aloud. It changes neither the DOM nor the selection, as either would
// count as a change of the page.
globalThis[Symbol.for("aioverlay.follow")] ??= (() => {
  const NAME = "aioverlay-reading";
  const OPENING = 24; // These many letters find a sentence that the page writes a little differently.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`::highlight(${NAME}) { background: #ffe066; color: #000 }`);
  let last = 0;

  const letters = (text) => text.match(/[\p{L}\p{N}]/gu)?.join("") ?? "";

  // The visible text's letters, and the offset in them at which each of its nodes starts.
  function visible() {
    const walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
    const nodes = [];
    let text = "";
    while (walker.nextNode()) {
      const node = walker.currentNode;
      const own = letters(node.data);
      if (!own || !node.parentElement?.checkVisibility()) continue;
      nodes.push([text.length, node]);
      text += own;
    }
    return { text, nodes };
  }

  // The node and the offset in it of the letter with this index.
  function point(nodes, index) {
    const [start, node] = nodes.findLast(([start]) => start <= index);
    let count = start;
    for (const letter of node.data.matchAll(/[\p{L}\p{N}]/gu)) {
      if ((count += letter[0].length) > index) return [node, letter.index, letter[0].length];
    }
  }

  return {
    follow(sentence) {
      CSS.highlights.delete(NAME);
      const whole = letters(sentence.replace(/^\d+[.)] /, "")); // A list's numbers are not in the DOM.
      if (!whole) return false;
      const { text, nodes } = visible();
      const find = (wanted) => [text.indexOf(wanted, last), text.indexOf(wanted)].find((at) => at >= 0);
      const start = find(whole) ?? find(whole.slice(0, OPENING));
      if (start === undefined) return false;
      last = Math.min(start + whole.length, text.length);
      const [[first, from], [final, to, width]] = [point(nodes, start), point(nodes, last - 1)];
      const range = new Range();
      range.setStart(first, from);
      range.setEnd(final, to + width);
      if (!document.adoptedStyleSheets.includes(sheet)) document.adoptedStyleSheets.push(sheet);
      CSS.highlights.set(NAME, new Highlight(range));
      const box = range.getBoundingClientRect();
      if (box.top < 0 || box.bottom > innerHeight) first.parentElement.scrollIntoView({ block: "center" });
      const { top, bottom } = range.getBoundingClientRect(); // The element may be taller than the window.
      if (top < 0 || bottom > innerHeight) scrollBy(0, top - innerHeight / 3);
      return true;
    },
  };
})();
