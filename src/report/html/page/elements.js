// Making elements and figures. Strings become text nodes, so nothing is ever parsed as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} className
 * @param {() => void} onClick
 * @param {...(Node | string)} children
 */
function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

/** @param {Prose} parts */
function prose(parts) {
  return parts.map((part, at) => (at % 2 === 1 ? element("code", "", part) : part));
}

/**
 * Appends the first items to `parent`, and returns a button that appends the rest, if there are any.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {number} first
 * @param {(item: T) => HTMLElement} draw
 */
function appendSome(parent, items, first, draw) {
  parent.append(...items.slice(0, first).map(draw));
  if (items.length <= first) return "";
  const showRest = () => {
    const rest = items.slice(first).map(draw);
    for (const drawn of rest) parent.append(drawn);
    // The focus would go with the button.
    rest[0].tabIndex = -1;
    rest[0].focus();
    more.remove();
  };
  const more = button("more", showRest, `Show ${figure(items.length - first)} more`);
  return more;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function control(id) {
  return /** @type {HTMLInputElement | HTMLSelectElement | HTMLButtonElement} */ (byId(id));
}

/** @param {number} count */
function figure(count) {
  return count.toLocaleString("en");
}

/** @param {number} seconds */
function duration(seconds) {
  const whole = Math.round(seconds);
  if (whole >= 3600) return `${Math.floor(whole / 3600)}h ${Math.floor(whole / 60) % 60}m`;
  if (whole >= 60) return `${Math.floor(whole / 60)}m ${whole % 60}s`;
  if (seconds < 0.0005) return "<1 ms";
  return seconds >= 1 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds * 1e3)} ms`;
}

/** @param {number} count */
function nanoseconds(count) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(count, 1)) / 3));
  return `${(count / 1e3 ** power).toFixed(power ? 2 : 0)} ${["ns", "µs", "ms", "s"][power]}`;
}
