// Fills the page, and gives it its keys.

/**
 * What a key does where the focus now is, if anything.
 * @param {string} key
 * @returns {(() => unknown) | undefined}
 */
function actionFor(key) {
  const focused = document.activeElement;
  if (key === "Escape") return () => showOnly({});
  if (focused === byId("search")) {
    return key === "Enter" || key === "ArrowDown" ? () => focusRow(0) : undefined;
  }
  if (focused instanceof HTMLSelectElement) return undefined;
  const onRow = focused?.tagName === "SUMMARY";
  if (key === "j" || (onRow && key === "ArrowDown")) return () => moveFocus(1);
  if (key === "k" || (onRow && key === "ArrowUp")) return () => moveFocus(-1);
  if (key === "n" || key === "p") return () => turnPage(key === "n" ? 1 : -1);
  return key === "/" ? () => byId("search").focus() : undefined;
}

document.addEventListener("keydown", (event) => {
  const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : actionFor(event.key);
  if (!action) return;
  event.preventDefault();
  action();
});

showVerdict();
showProblems();
showLists();
showGrid();
showTimeline();
report.profiles.forEach(showKernels);
setUpList();
