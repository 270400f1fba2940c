// The list of tests. Only one page of it is ever in the document, which is what keeps it quick.

const PAGE_SIZE = 50;

function setUpList() {
  for (const key of CHOICES) {
    const names = new Set(tallies.map((test) => test[key]));
    if (key === "runner") for (const { name } of runners) names.add(name);
    for (const name of [...names].sort()) control(key).append(new Option(name, name));
  }
  for (const key of [...CHOICES, "order"]) {
    byId(key).addEventListener("change", () => refine({ [key]: control(key).value }));
  }
  byId("search").addEventListener("input", searchAsTyped);
  for (const [status] of countStatuses(tallies)) {
    const chip = button(status, () => toggleStatus(status));
    chip.value = status;
    byId("statuses").append(chip);
  }
  byId("clear").addEventListener("click", () => visit({}));
  byId("previous").addEventListener("click", () => turnPage(-1));
  byId("next").addEventListener("click", () => turnPage(1));
  addEventListener("popstate", showList);
  showList();
  const firstOpen = byId("tests").querySelector("details[open]");
  if (location.hash.length > 1) (firstOpen ?? byId("list")).scrollIntoView();
}

/** @param {Partial<View>} changes */
function refine(changes) {
  visit({ ...currentView(), ...changes, page: "", open: [] });
}

/** Back undoes a whole search, and not each of its letters. */
function searchAsTyped() {
  const search = control("search").value;
  if (search && currentView().search) {
    amend({ search, page: "", open: [] });
    showList();
  } else {
    refine({ search });
  }
}

/** @param {string} status */
function toggleStatus(status) {
  const pressed = new Set(currentView().status);
  if (!pressed.delete(status)) pressed.add(status);
  refine({ status: [...pressed] });
}

function showList() {
  const view = currentView();
  for (const key of /** @type {const} */ ([...CHOICES, "order", "search"])) {
    if (control(key).value !== view[key]) control(key).value = view[key];
  }
  showNarrowing(view);
  const found = testsIn(view);
  const omitted = view.only || view.cause ? [] : report.omitted.filter((it) => isChosen(it, view));
  showChips([...found.map(tallyOf), ...(view.search ? [] : omitted)], view);

  /** @param {Test | Tally} test */
  const hasStatus = (test) => view.status.length === 0 || view.status.includes(test.status);
  showPage(found.filter(hasStatus), view);
  const unlisted = total(omitted.filter(hasStatus));
  byId("omitted").hidden = unlisted === 0;
  byId("omitted").textContent =
    `${figure(unlisted)} more are counted but not listed or searched, to keep this page small. ` +
    "None of them failed. The JSON report has them all.";
}

/**
 * Tells of the filters that have no menu.
 * @param {View} view
 */
function showNarrowing(view) {
  const shortcut = SHORTCUTS.find(({ key }) => key === view.only);
  const words = view.cause ? report.causes[Number(view.cause)]?.heading : shortcut?.label;
  const widen = button("", () => refine({ only: "", cause: "" }), "Show all");
  byId("narrowed").replaceChildren(element("strong", "", words ?? ""), " ", widen);
  byId("narrowed").hidden = !view.cause && !shortcut;
}

/**
 * @param {Tally[]} found
 * @param {View} view
 */
function showChips(found, view) {
  const counts = new Map(countStatuses(found));
  for (const chip of byId("statuses").querySelectorAll("button")) {
    const isPressed = view.status.includes(chip.value);
    chip.textContent = `${figure(counts.get(chip.value) ?? 0)} ${chip.value}`;
    chip.hidden = !counts.has(chip.value) && !isPressed;
    chip.setAttribute("aria-pressed", String(isPressed));
  }
}

/**
 * @param {Test[]} matches
 * @param {View} view
 */
function showPage(matches, view) {
  const page = Math.min(pageOf(view), Math.max(1, Math.ceil(matches.length / PAGE_SIZE)));
  const first = (page - 1) * PAGE_SIZE;
  const last = Math.min(first + PAGE_SIZE, matches.length);
  const onPage = matches.slice(first, last);
  byId("tests").replaceChildren(...onPage.map((test) => testRow(test, view.open.includes(`${test.id}`))));
  byId("shown").textContent = matches.length
    ? `${figure(first + 1)}–${figure(last)} of ${figure(matches.length)}`
    : "No test matches";
  control("previous").disabled = first === 0;
  control("next").disabled = last === matches.length;
}

/**
 * From 1.
 * @param {View} view
 */
function pageOf(view) {
  return Math.max(1, Number.parseInt(view.page, 10) || 1);
}

/**
 * Returns whether there is such a page.
 * @param {number} step
 */
function turnPage(step) {
  if (control(step > 0 ? "next" : "previous").disabled) return false;
  const view = currentView();
  visit({ ...view, page: String(pageOf(view) + step), open: [] });
  focusRow(0);
  return true;
}

/** @param {number} index From the end if negative. */
function focusRow(index) {
  [...byId("tests").querySelectorAll("summary")].at(index)?.focus();
}
