// Runs in an isolated world: it shares the page's DOM but none of its scripts, which can neither see nor fool it.
globalThis[Symbol.for("aioverlay")] ??= (() => {
  const UNSEEN = /^(script|style|template|noscript|svg|canvas|video|audio|datalist|input|head)$/;
  const KEPT = ["role", "id", "class", "alt", "colspan", "rowspan", "start", "open", "aria-label", "title"];
  const MAX_DEPTH = 1000;
  const documentId = Math.random();
  let changes = 0;
  const observer = new MutationObserver(() => changes++);
  const watch = (root) => observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  watch(document);
  for (const event of ["input", "load", "transitionend"]) document.addEventListener(event, () => changes++, true);

  const escape = (text) => text.replace(/[&<"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

  // A form's fields hide its own properties of the same name.
  const getter = (type, name) => Object.getOwnPropertyDescriptor(type.prototype, name).get;
  const [nameOf, childrenOf] = [getter(Element, "localName"), getter(Node, "childNodes")];

  function children(element) {
    const inner = element.shadowRoot ?? element.contentDocument;
    if (inner) {
      watch(inner);
      return inner.childNodes;
    }
    const slotted = element.localName === "slot" ? element.assignedNodes() : [];
    return slotted.length ? slotted : childrenOf.call(element);
  }

  // The element as it is rendered, in plain HTML. No <input> is read, so no password is, even one that is being shown.
  function serialize(element, out, depth, inRow = false) {
    const name = nameOf.call(element);
    if (UNSEEN.test(name) || depth > MAX_DEPTH) return;
    const style = getComputedStyle(element);
    if (style.display === "none" || style.webkitTextSecurity !== "none") return;
    const shown = style.visibility === "visible";
    const inline = /^(inline|contents|ruby|math)/.test(style.display);
    const generic = /^(div|span|slot|html|body|i?frame|frameset|textarea|select)$|-/.test(name);
    const tag = !generic ? name : (inline || inRow) && !element.contentDocument ? "span" : "div";
    const apart = !inline || style.display.startsWith("inline-") ? " " : "";
    out.push(`${apart}<${tag}`);
    for (const key of shown ? KEPT : []) {
      if (element.hasAttribute(key)) out.push(` ${key}="${escape(element.getAttribute(key))}"`);
    }
    if (shown && name === "a" && element.hasAttribute("href")) out.push(` href="${escape(String(element.href))}"`);
    out.push(">");
    const keepsLines = name !== "pre" && /^pre/.test(style.whiteSpace);
    const write = (text) => shown && out.push(keepsLines ? escape(text).replaceAll("\n", "<br>") : escape(text));
    if (name === "textarea") write(element.value);
    else if (name === "select") write([...element.selectedOptions].map((option) => option.label).join(", "));
    else {
      const row = style.display.endsWith("flex") && style.flexDirection === "row"; // a label stays with its value
      for (const child of children(element)) {
        if (child.nodeType === Node.TEXT_NODE) write(child.data);
        else if (child.nodeType === Node.ELEMENT_NODE) serialize(child, out, depth + 1, row);
      }
    }
    if (name !== "br") out.push(`</${tag}>${apart}`);
  }

  function selection() {
    let root = document;
    for (let inner; (inner = root.activeElement?.shadowRoot ?? root.activeElement?.contentDocument); ) root = inner;
    return root.activeElement?.localName === "input" ? "" : String(root.getSelection() ?? "").trim().toWellFormed();
  }

  function* everywhere(selector, root = document) {
    yield* root.querySelectorAll(selector);
    for (const element of root.querySelectorAll("*")) {
      const inner = element.shadowRoot ?? element.contentDocument;
      if (inner) yield* everywhere(selector, inner);
    }
  }

  const area = (element) => element.clientWidth * element.clientHeight;
  const largest = (elements) => elements.sort((a, b) => area(b) - area(a))[0];
  const overflows = (element) => element.scrollHeight > element.clientHeight + 1;

  return {
    state: () => ({
      url: location.href,
      title: document.title,
      kind: document.contentType,
      loaded: document.readyState === "complete",
      version: `${documentId} ${changes}`,
      selection: selection(),
      focused: document.hasFocus(),
      visible: document.visibilityState === "visible",
    }),

    read() {
      const out = [];
      if (document.body) serialize(document.body, out, 0);
      return { ...this.state(), markup: out.join("").toWellFormed() };
    },

    plainText: () => (document.querySelector("body > pre")?.textContent ?? "").toWellFormed(),

    async download(limit) {
      const blob = await (await fetch(location.href, { cache: "force-cache" })).blob();
      if (blob.size > limit) return "";
      const file = new FileReader();
      await new Promise((done) => ((file.onloadend = done), file.readAsDataURL(blob)));
      return file.result.slice(file.result.indexOf(",") + 1);
    },

    follow: (url) => location.assign(url),

    // Whether anything moved. Web apps often scroll a pane, and not the document.
    scroll(direction) {
      const pane = (element) => overflows(element) && /auto|scroll/.test(getComputedStyle(element).overflowY);
      const page = document.scrollingElement;
      const box = page && overflows(page) ? page : largest([...everywhere("*")].filter(pane));
      if (!box) return false;
      const [from, step] = [box.scrollTop, box.clientHeight * 0.85];
      const top = { up: from - step, down: from + step, top: 0, bottom: box.scrollHeight }[direction];
      box.scrollTo({ top, behavior: "instant" });
      return box.scrollTop !== from;
    },

    // Selects the next match, as the browser's own Find does.
    find(text) {
      if (!window.find(text, false, false, true)) return false;
      getSelection().anchorNode?.parentElement?.scrollIntoView({ block: "center", behavior: "instant" });
      return true;
    },

    // Where the video then is, in seconds, or null if there is none.
    async video(action, seconds) {
      const all = [...everywhere("video, audio")].filter((media) => media.currentSrc || media.srcObject);
      const media = largest(all.filter((media) => !media.paused && !media.muted)) ?? largest(all);
      if (!media) return null;
      if (action === "play") await media.play();
      else if (action === "pause") media.pause();
      else media.currentTime = Math.max(0, seconds + (action === "skip" ? media.currentTime : 0));
      return media.currentTime;
    },
  };
})();
