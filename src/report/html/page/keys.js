// The keyboard.

function setUpKeys() {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const action = actionFor(event.key);
    if (!action) return;
    event.preventDefault();
    action();
  });
}

/**
 * What a key does where the focus now is, if anything.
 * @param {string} key
 * @returns {(() => unknown) | undefined}
 */
function actionFor(key) {
  const focused = document.activeElement;
  if (focused === byId("search")) {
    if (key === "Escape") return () => searchInPlace("");
    return key === "Enter" || key === "ArrowDown" ? () => focusRow(0) : undefined;
  }
  if (focused instanceof HTMLSelectElement) return undefined;
  if (key === "Escape") return closeRow;
  const toolbar = focused?.closest("[role=toolbar]");
  if (toolbar && ["ArrowDown", "ArrowRight"].includes(key)) return () => moveWithin(toolbar, 1);
  if (toolbar && ["ArrowUp", "ArrowLeft"].includes(key)) return () => moveWithin(toolbar, -1);
  const isOnARow = focused?.tagName === "SUMMARY";
  if (key === "j" || (isOnARow && key === "ArrowDown")) return () => moveAmongRows(1);
  if (key === "k" || (isOnARow && key === "ArrowUp")) return () => moveAmongRows(-1);
  if (key === "n" || key === "p") return () => turnPage(key === "n" ? 1 : -1);
  return key === "/" ? () => byId("search").focus() : undefined;
}

/** The one that has the focus, or else the last that is open. */
function closeRow() {
  const open = [...byId("tests").querySelectorAll("details")].filter((row) => row.open);
  const row = open.find((each) => each.contains(document.activeElement)) ?? open.at(-1);
  if (!row) return;
  row.open = false;
  row.querySelector("summary")?.focus();
}

/** @param {number} step */
function moveAmongRows(step) {
  const rows = [...byId("tests").children];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  if (at < 0) focusRow(0);
  else if (rows[at + step]) focusRow(at + step);
  else if (turnPage(step) && step < 0) focusRow(-1);
}

/**
 * A toolbar is one stop for Tab, and the arrows move within it.
 * @param {Element} toolbar
 * @param {number} step
 */
function moveWithin(toolbar, step) {
  const buttons = [...toolbar.querySelectorAll("button")];
  buttons[buttons.findIndex((each) => each === document.activeElement) + step]?.focus();
}
