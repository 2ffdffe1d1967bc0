// Finds a page's controls and readies them for real input events. Like reader.js, it runs in an isolated world.
// Nothing that it returns holds the contents of a field.
globalThis[Symbol.for("aioverlay.controls")] ??= (() => {
  const MAX_CONTROLS = 2000;
  const MAX_NAME = 200;
  const MAX_BESIDE = 30; // Longer words beside a field that has a placeholder are prose, not its label.
  const ROLES = {
    button: "button", link: "button", tab: "button", menuitem: "button", treeitem: "button",
    checkbox: "checkbox", switch: "checkbox", menuitemcheckbox: "checkbox",
    radio: "option", option: "option", menuitemradio: "option", combobox: "menu",
  };
  const INPUTS = {
    submit: "button", button: "button", reset: "button", image: "button", checkbox: "checkbox", radio: "option",
    hidden: null, file: null, range: null, color: null,
  };
  const PICKERS = /^(date|time|month|week|datetime-local)$/;
  const SECRET_USE = /\bcc-|password|one-time-code/i;
  const SECRET_NAME = new RegExp(
    "pass ?(word|wd|code|phrase|wort)|\\b(pwd|pin|otp|cv[vcn]2?|csc|cc ?(num\\w*|no|exp\\w*)?)\\b|security code|" +
      "(credit|debit|payment|bank) ?card|^card$|card ?(num|no\\b|code|exp|holder|verif|security)|name on card|\\bmm ?/ ?yy|" +
      "kennwort|mot de passe|contraseña|senha|wachtwoord|kartennummer|kaartnummer|n[uú]m[eé]ro d\\w* (la )?(cart|tarjeta)",
    "i",
  );
  const [ids, known] = [new WeakMap(), new Map()];
  let count = 0;

  // A form's fields hide its own properties of the same name.
  const own = (type, name) => Object.getOwnPropertyDescriptor(type.prototype, name).get;
  const [childrenOf, parentOf] = [own(Node, "childNodes"), own(Node, "parentNode")];
  const attribute = (element, name) => Element.prototype.getAttribute.call(element, name);
  const is = (element, selector) => Element.prototype.matches.call(element, selector);
  const shown = (element) => Element.prototype.checkVisibility.call(element, { visibilityProperty: true });
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").replace(/^[ *]+|[ *:]+$/g, "").slice(0, MAX_NAME).toWellFormed();

  function children(node) {
    const slotted = node.localName === "slot" ? node.assignedNodes() : [];
    return slotted.length ? slotted : childrenOf.call(node.shadowRoot ?? node.contentDocument ?? node);
  }

  function* ancestry(node) {
    for (; node; node = node.assignedSlot ?? parentOf.call(node) ?? node.host) {
      if (node.nodeType === Node.ELEMENT_NODE) yield node;
    }
  }

  function* elements() {
    const stack = [document];
    for (let node; (node = stack.pop()); ) {
      if (node !== document) yield node;
      for (const child of [...children(node)].reverse()) {
        if (child.nodeType === Node.ELEMENT_NODE && !is(child, "[inert], script, style")) stack.push(child);
      }
    }
  }

  function text(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.nodeType !== Node.ELEMENT_NODE || node.isContentEditable) return "";
    if (is(node, "input, textarea, select, script, style, [aria-hidden=true]")) return " ";
    const { display } = getComputedStyle(node);
    if (display === "none" && !is(node, "svg title")) return "";
    const inside = [...children(node)].map(text).join("");
    const said = inside.trim() ? inside : (attribute(node, "aria-label") ?? attribute(node, "alt") ?? inside);
    return display === "inline" && !is(node, "br") ? said : ` ${said} `;
  }

  function kindOf(element) {
    if (is(element, "input")) return element.type in INPUTS ? INPUTS[element.type] : "field";
    if (is(element, "textarea")) return "field";
    if (element.isContentEditable) return element.parentElement?.isContentEditable ? null : "field";
    if (is(element, "select, [aria-haspopup=listbox]")) return "menu";
    const role = attribute(element, "role");
    if (Object.hasOwn(ROLES, role)) return ROLES[role];
    if (is(element, "a[href]")) return /^\s*(#?$|javascript:)/i.test(attribute(element, "href")) ? "button" : null;
    if (is(element, "button, summary")) return "button";
    if (is(element, "html, body, form, label, option, :has(input, select, textarea, button, a[href])")) return null;
    const points = (node) => node && getComputedStyle(node).cursor === "pointer";
    const [, parent] = ancestry(element);
    return is(element, "[onclick]") || (points(element) && !points(parent)) ? "button" : null;
  }

  function labelledBy(element) {
    const named = (attribute(element, "aria-labelledby") ?? "").split(/\s+/);
    return named.map((id) => element.getRootNode().getElementById(id)).filter(Boolean).map(text).join(" ");
  }

  // The words beside a control that has no label: before a field, and after a box to tick.
  function neighbour(element, way) {
    for (const start of [element, element.parentElement]) {
      for (let node = start?.[way]; node; node = node[way]) {
        if (node.nodeType === Node.ELEMENT_NODE && is(node, "input, select, textarea, button")) return "";
        if (text(node).trim()) return text(node);
      }
    }
    return "";
  }

  // Its accessible name comes first, then whatever else the user may see and call it by.
  function namesOf(element, kind) {
    const pressed = kind === "button" && is(element, "input");
    const content = pressed ? element.value || element.alt : kind === "field" ? "" : text(element);
    const host = element.getRootNode().host;
    const given = [labelledBy(element), attribute(element, "aria-label"), [...(element.labels ?? [])].map(text).join(" ")];
    const names = [...given, content, attribute(element, "placeholder"), attribute(element, "title")].map(tidy);
    if (!names.some(Boolean) && host) names.push(tidy(attribute(host, "aria-label") ?? attribute(host, "label")));
    if (kind === "field" ? !given.some(tidy) : !names.some(Boolean) && kind !== "button") {
      const beside = tidy(neighbour(element, /checkbox|option/.test(kind) ? "nextSibling" : "previousSibling"));
      if (beside.length <= MAX_BESIDE || !names.some(Boolean)) names.push(beside);
    }
    if (/^(search|email)$/.test(element.type) || (element.type === "submit" && !names.some(Boolean))) names.push(element.type);
    if (!names.some(Boolean) && kind !== "button") names.push(tidy(attribute(element, "name") ?? kind));
    return [...new Set(names.filter(Boolean))];
  }

  // What tells it from others of the same name: its group's legend, or the heading of its card or row.
  function groupOf(element) {
    for (const box of [...ancestry(element)].slice(1, 6)) {
      if (is(box, "body")) break;
      const name = is(box, "[role], fieldset, form") && tidy(labelledBy(box) || attribute(box, "aria-label"));
      const heading = Element.prototype.querySelector.call(box, ":scope > :is(legend, h1, h2, h3, h4, h5, h6, th, td)");
      if (name || (heading && !heading.contains(element))) return name || tidy(text(heading));
      if (is(box, "li")) return tidy([...children(box)].filter((node) => !node.contains(element)).map(text).join(" "));
    }
    return "";
  }

  function isSecret(element, names) {
    const inCode = ["name", "id"].map((key) => (attribute(element, key) ?? "").replace(/([a-z])([A-Z])/g, "$1 $2"));
    return (
      element.type === "password" ||
      getComputedStyle(element).webkitTextSecurity !== "none" ||
      SECRET_USE.test(attribute(element, "autocomplete") ?? "") ||
      [...names, ...inCode].some((name) => SECRET_NAME.test(name.replace(/[-_]/g, " ")))
    );
  }

  function focused() {
    let element = document.activeElement;
    for (let inner; (inner = (element?.shadowRoot ?? element?.contentDocument)?.activeElement); ) element = inner;
    return element;
  }

  function idOf(element) {
    if (!ids.has(element)) ids.set(element, ++count);
    return ids.get(element);
  }

  const contents = (element) => (element.isContentEditable ? element.innerText : element.value);
  const surfaces = (element) => [element, ...(element.labels ?? [])].filter(shown); // a styled box hides its <input>

  function describe(element) {
    const kind = kindOf(element);
    if (!kind || !(is(element, "[type=checkbox], [type=radio]") ? surfaces(element).length : shown(element))) return null;
    const names = namesOf(element, kind);
    if (!names.length) return null;
    const wrong = element.willValidate && !element.validity.valid && !element.form?.noValidate;
    return {
      id: idOf(element),
      kind,
      names,
      group: groupOf(element),
      type: is(element, "input") ? element.type : element.isContentEditable ? "editor" : "",
      options: is(element, "select") ? [...element.options].map((o) => (is(o, ":disabled") ? "" : tidy(o.label))) : [],
      form: element.form ? idOf(element.form) : 0,
      submits: Boolean(element.form) && /^(submit|image)$/.test(element.type),
      checked: is(element, "input:checked, [aria-checked=true], [role=option][aria-selected=true]"),
      filled: kind === "field" && Boolean(contents(element).trim()),
      focused: element === focused(),
      disabled: is(element, ":disabled, [aria-disabled=true]"),
      secret: /field|menu/.test(kind) && isSecret(element, names),
      fault: wrong ? (element.validity.valueMissing ? "missing" : "invalid") : "",
    };
  }

  // The control, if it is still what the user agreed to.
  function still(id, label) {
    const element = known.get(id);
    const now = element?.isConnected && describe(element);
    return now && now.names[0] === label && !now.secret ? element : null;
  }

  function under(page, x, y) {
    let hit = page.elementFromPoint(x, y);
    for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit; ) hit = inner;
    return hit;
  }

  // A point in the tab where a click would reach this element and no other control.
  function pointOn(surface, element) {
    surface.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    for (const box of surface.getClientRects()) {
      for (const across of [0.5, 0.05, 0.95]) {
        let [x, y, page] = [box.left + box.width * across, box.top + box.height / 2, surface.ownerDocument];
        const hit = under(page, x, y);
        const first = [...ancestry(hit)].find((node) => node === surface || is(node, "a[href], button, input, select, [role=button]"));
        const slottedText = hit && hit === surface.getRootNode().host;
        let clear = first === surface || first === element || slottedText;
        for (let frame; clear && (frame = page.defaultView.frameElement); ) {
          const edge = frame.getBoundingClientRect();
          [x, y, page] = [x + edge.left + frame.clientLeft, y + edge.top + frame.clientTop, frame.ownerDocument];
          clear = under(page, x, y) === frame;
        }
        if (clear) return { x, y };
      }
    }
    return null;
  }

  function announce(element) {
    for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  }

  const headings = () => [...elements()].filter((e) => is(e, "h1, h2, h3, h4, h5, h6, [role=heading]") && shown(e));

  return {
    controls() {
      const found = [];
      known.clear();
      for (const element of elements()) {
        const control = describe(element);
        if (control) known.set(control.id, element);
        if (control && found.push(control) === MAX_CONTROLS) break;
      }
      return found;
    },

    // Each of the following gives "gone" if the control has left or changed.
    point(id, label) {
      const element = still(id, label);
      if (!element) return "gone";
      for (const surface of surfaces(element)) {
        const point = pointOn(surface, element);
        if (point) return point;
      }
      return "covered";
    },

    // Takes the keyboard. With `typing`, a field's contents are selected, and an editor's caret goes to its end.
    focus(id, label, typing) {
      const element = still(id, label);
      if (!element) return "gone";
      if (typing && element.readOnly) return "locked";
      element.focus();
      if (typing && element.isContentEditable) {
        const selection = element.ownerDocument.getSelection();
        selection.selectAllChildren(element);
        selection.collapseToEnd();
      } else if (typing) element.select();
      return focused() !== element ? "locked" : typing && PICKERS.test(element.type) ? "picker" : "ready";
    },

    // The lists of <select> and the pickers of dates are drawn by the browser, where input events do not reach.
    pick(id, label, value) {
      const element = still(id, label);
      if (!element) return "gone";
      element.scrollIntoView({ block: "center", behavior: "instant" });
      element.focus();
      if (is(element, "select")) {
        const option = [...element.options].find((each) => tidy(each.label) === value && !is(each, ":disabled"));
        if (!option) return "gone";
        option.selected = true;
        announce(element);
        return option.selected ? "same" : "refused";
      }
      if (!Object.assign(element.cloneNode(), { value }).value) return "refused";
      element.value = value;
      announce(element);
      return "same";
    },

    holds(id, typed) {
      const now = known.get(id)?.isConnected && contents(known.get(id)).replace(/\s+/g, " ").trim();
      if (typeof now !== "string") return "changed";
      return now.endsWith(typed.replace(/\s+/g, " ").trim()) ? "same" : now ? "changed" : "refused";
    },

    headings: () => headings().map((heading) => tidy(text(heading))),

    // Gives whether the page moved, or null if the heading has gone.
    reveal(name) {
      const heading = headings().find((each) => tidy(text(each)) === name);
      if (!heading) return null;
      const before = heading.getBoundingClientRect().top;
      heading.scrollIntoView({ block: "start", behavior: "instant" });
      return heading.getBoundingClientRect().top !== before;
    },

    // The browser's Find goes on from the selection, so without one it starts at the top.
    deselect: () => getSelection().removeAllRanges(),
  };
})();
