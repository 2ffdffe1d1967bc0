// Runs in an isolated world: it shares the page's DOM but none of its scripts, which can neither see nor fool it.
globalThis[Symbol.for("aioverlay")] ??= (() => {
  const UNSEEN = /^(script|style|template|noscript|canvas|video|audio|datalist|input|head)$/;
  const KEPT = `role id class lang alt title aria-label aria-hidden width height colspan rowspan
    start reversed type value open`.split(/\s+/);
  const MAX_DEPTH = 1000;
  const MAX_LABEL = 200;
  // The same as in html/styles.py, which judges a page that is fetched.
  const [MIN_FONT_PIXELS, MIN_OPACITY, MIN_CONTRAST, OFF_SCREEN_PIXELS] = [4, 0.1, 12, 999];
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
  const { getAttribute: attributeOf, getBoundingClientRect: boxOf, getAnimations: animationsOf } = Element.prototype;

  function children(element) {
    const inner = element.shadowRoot ?? element.contentDocument;
    if (inner) {
      watch(inner);
      return inner.childNodes;
    }
    const slotted = element.localName === "slot" ? element.assignedNodes() : [];
    return slotted.length ? slotted : childrenOf.call(element);
  }

  // Red, green, blue and opacity, or null for a colour in another space.
  function colour(value) {
    const parts = value.match(/-?[\d.]+(e-?\d+)?/g)?.map(Number) ?? [];
    if (value.startsWith("rgb")) return [...parts, 1].slice(0, 4);
    return /\/ 0\)$/.test(value) ? [0, 0, 0, 0] : null;
  }

  // The plain colour behind an element's text, or null where a picture may be.
  function paperOf(style, outer) {
    if (style.backgroundImage !== "none" || style.textShadow !== "none") return null;
    const paper = colour(style.backgroundColor);
    if (paper?.[3] === 0) return style.position === "static" ? outer : null;
    return paper?.[3] === 1 ? paper : null;
  }

  function isLegible(style, { paper, cutOut }) {
    if (parseFloat(style.fontSize) < MIN_FONT_PIXELS || parseFloat(style.textIndent) <= -OFF_SCREEN_PIXELS) return false;
    const ink = colour(style.webkitTextFillColor);
    if (!ink || cutOut || parseFloat(style.webkitTextStrokeWidth)) return true;
    return ink[3] >= MIN_OPACITY && !(paper && [0, 1, 2].every((n) => Math.abs(ink[n] - paper[n]) < MIN_CONTRAST));
  }

  // What keeps its place in the flow and is set to move will fade in as the reader scrolls to it.
  function isTransparent(element, style) {
    if (style.opacity * (style.filter.match(/opacity\(([\d.]+)\)/)?.[1] ?? 1) >= MIN_OPACITY) return false;
    const moves = style.animationName !== "none" || style.transform !== "none" || parseFloat(style.transitionDuration);
    if (!moves || /absolute|fixed/.test(style.position)) return true;
    const box = boxOf.call(element);
    return box.top >= 0 && box.bottom < innerHeight * 0.75 && !animationsOf.call(element).length;
  }

  // `scrolled` is how far the boxes around the element have been scrolled.
  function isOffScreen(element, style, scrolled) {
    const offsets = [style.left, style.top, style.marginLeft, style.marginTop].map(parseFloat);
    const moved = /absolute|fixed/.test(style.position) || offsets.some((offset) => Math.abs(offset) >= 100);
    if (!moved && style.transform === "none" && style.translate === "none") return false;
    const box = boxOf.call(element);
    if (!box.width || !box.height) return Math.min(box.left + scrolled.x, box.top + scrolled.y) <= -OFF_SCREEN_PIXELS;
    if (box.right + scrolled.x <= 0 || box.bottom + scrolled.y <= 0) return true;
    return offsets[0] >= 5 * OFF_SCREEN_PIXELS || (style.position === "fixed" && box.left >= innerWidth);
  }

  function hasNoRoom(element, style) {
    if (/^matrix\((0, 0,|[^,]+, [^,]+, 0, 0,)/.test(style.transform) || /^0( |$)| 0$/.test(style.scale)) return true;
    if (/^(inset\(([5-9]\d|100)%\)|circle\(0(px|%)[ )])/.test(style.clipPath)) return true;
    if (/absolute|fixed/.test(style.position) && /^rect\(([01]px,? ?){4}\)/.test(style.clip)) return true;
    if (style.overflow === "visible" || /^(inline|contents)$/.test(style.display)) return false;
    const { width, height } = boxOf.call(element);
    return (width <= 1 && style.overflowX !== "visible") || (height <= 1 && style.overflowY !== "visible");
  }

  function isHidden(element, name, style, outer) {
    if (style.display === "none" || style.webkitTextSecurity !== "none") return true;
    if (name === "html" || name === "body") return false;
    if (style.contentVisibility === "hidden" && attributeOf.call(element, "hidden") !== "until-found") return true;
    return isTransparent(element, style) || isOffScreen(element, style, outer) || hasNoRoom(element, style);
  }

  function attributes(element, name, style) {
    const kept = KEPT.map((key) => [key, attributeOf.call(element, key)]).filter(([, value]) => value !== null);
    if (name === "a" && attributeOf.call(element, "href") !== null) kept.push(["href", String(element.href)]);
    if (name === "ol") kept.push(["style", `list-style: ${style.listStyleType}`]);
    else if (style.textDecorationLine.includes("line-through")) kept.push(["style", "text-decoration: line-through"]);
    else if (attributeOf.call(element, "style") !== null) kept.push(["style", ""]);
    return kept.map(([key, value]) => ` ${key}="${escape(value)}"`).join("");
  }

  // The element as it is rendered, in plain HTML. Nothing that the user has typed is read, so no password is.
  function serialize(element, out, outer) {
    const name = nameOf.call(element);
    if (UNSEEN.test(name) || outer.depth > MAX_DEPTH) return;
    const style = getComputedStyle(element);
    if (isHidden(element, name, style, outer)) return;
    const shown = style.visibility === "visible";
    // These libraries draw a formula in pieces, and keep it whole in MathML that they hide.
    const isDrawn = name === "mjx-container" || (name === "span" && element.className === "katex");
    if (isDrawn && shown && element.querySelector("math")) return out.push(element.querySelector("math").outerHTML);

    const scrolls = style.overflow !== "visible" && element !== document.scrollingElement && name !== "form";
    const inner = {
      depth: outer.depth + 1,
      x: outer.x + (element.contentDocument?.defaultView?.scrollX ?? (scrolls ? element.scrollLeft : 0)),
      y: outer.y + (element.contentDocument?.defaultView?.scrollY ?? (scrolls ? element.scrollTop : 0)),
      paper: paperOf(style, outer.paper),
      cutOut: outer.cutOut || (style.backgroundClip === "text" && style.backgroundImage !== "none"),
      inRow: style.display.endsWith("flex") && style.flexDirection === "row",
    };
    const inline = /^(inline|contents|ruby|math)/.test(style.display);
    const generic = /^(div|span|slot|html|body|i?frame|frameset|textarea|select)$|-/.test(name);
    const isLabel = generic && outer.inRow && element.textContent.length <= MAX_LABEL; // it stays with its value
    const tag = !generic ? name : ((inline && name !== "div") || isLabel) && !element.contentDocument ? "span" : "div";
    const apart = !inline || style.display.startsWith("inline-") ? " " : "";
    out.push(`${apart}<${tag}${shown ? attributes(element, name, style) : ""}>`);
    const keepsLines = name !== "pre" && /^pre/.test(style.whiteSpace);
    const write = (text) => {
      if (text.trim() && !(shown && isLegible(style, inner))) out.push(" ");
      else out.push(keepsLines ? escape(text).replaceAll("\n", "<br>") : escape(text));
    };
    if (name === "textarea") write(element.defaultValue);
    else if (name === "select") write([...element.selectedOptions].map((option) => option.label).join(", "));
    else if (name === "svg") {
      if (shown) out.push(`<title>${escape(element.querySelector("title")?.textContent ?? "")}</title>`);
    } else {
      for (const child of children(element)) {
        if (child.nodeType === Node.TEXT_NODE) write(child.data);
        else if (child.nodeType === Node.ELEMENT_NODE) serialize(child, out, inner);
      }
    }
    if (name !== "br") out.push(`</${tag}>${apart}`);
  }

  // What the page says of itself: its title, byline and structured data.
  function head() {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const named = (meta) => escape(meta.getAttribute("property") ?? meta.name);
    const type = 'type="application/ld+json"';
    return [
      `<title>${escape(document.title)}</title>`,
      ...all("head > meta[content]").map((meta) => `<meta name="${named(meta)}" content="${escape(meta.content)}">`),
      ...all(`script[${type}]`).map(({ text }) => `<script ${type}>${text?.replaceAll("<", "\\u003c")}</script>`),
    ];
  }

  // The colour of the window itself, unless the page leaves that to a dark theme.
  function canvas() {
    const style = getComputedStyle(document.documentElement);
    const themed = style.colorScheme.includes("dark") || document.querySelector("meta[name=color-scheme]");
    return paperOf(style, themed ? null : [255, 255, 255, 1]);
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
      const out = head();
      if (document.body) serialize(document.body, out, { depth: 0, x: scrollX, y: scrollY, paper: canvas() });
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
