// The list of tests. Only one page of it is ever in the document, which is what keeps it quick.

const PAGE_SIZE = 50;
const UNFILTERED = { runner: "", suite: "", group: "", only: "", cause: "", status: [] };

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
  addEventListener("popstate", () => (history.state === SEEN ? showList() : followLink()));
  followLink();
}

/** A link may be from the report of another attempt, in which its test had another place. */
function followLink() {
  const view = currentView();
  const linked = tests.find((test) => view.open.includes(test.id));
  const position = linked ? matchesOf(view).indexOf(linked) : 0;
  if (linked && position < 0) {
    amend({ ...UNFILTERED, search: linked.name, page: "" });
  } else {
    amend(linked ? { page: String(Math.floor(position / PAGE_SIZE) + 1) } : {});
  }
  showList();
  if (location.hash.length <= 1) return;
  const firstOpen = byId("tests").querySelector("details[open]");
  (firstOpen ?? byId("list")).scrollIntoView();
  firstOpen?.querySelector("summary")?.focus();
}

/** @param {Partial<View>} changes */
function refine(changes) {
  visit({ ...currentView(), ...changes, page: "", open: [] });
}

/** Back undoes a whole search, and not each of its letters. */
function searchAsTyped() {
  const search = control("search").value;
  if (search && currentView().search) searchInPlace(search);
  else refine({ search });
}

/** @param {string} search */
function searchInPlace(search) {
  amend({ search, page: "", open: [] });
  showList();
}

/** @param {string} status */
function toggleStatus(status) {
  const pressed = new Set(currentView().status);
  if (!pressed.delete(status)) pressed.add(status);
  refine({ status: [...pressed] });
}

function showList() {
  const view = currentView();
  const focused = document.activeElement;
  const focusedRow = focused?.closest("details")?.dataset.id;
  for (const key of /** @type {const} */ ([...CHOICES, "order", "search"])) {
    if (control(key).value !== view[key]) control(key).value = view[key];
  }
  showNarrowing(view);
  const found = testsIn(view);
  const omitted = view.only || view.cause ? [] : report.omitted.filter((it) => isChosen(it, view));
  showChips([...found.map(tallyOf), ...(view.search ? [] : omitted)], view);

  const matches = found.filter((test) => hasStatus(test, view));
  showPage(matches, view);
  showHidden(view, matches.length);
  const unlisted = total(omitted.filter((tally) => hasStatus(tally, view)));
  byId("omitted").hidden = unlisted === 0;
  byId("omitted").textContent =
    `${figure(unlisted)} more are counted but not listed or searched, to keep this page small. ` +
    "None of them failed. The JSON report has them all.";
  if (focused instanceof HTMLElement && !focused.checkVisibility()) refocus(focusedRow);
}

/**
 * For when what had the focus is gone.
 * @param {string | undefined} id Of the row that it was in.
 */
function refocus(id) {
  const rows = [...byId("tests").querySelectorAll("details")];
  const row = rows.find((each) => each.dataset.id === id) ?? rows[0];
  (row?.querySelector("summary") ?? byId("search")).focus({ preventScroll: true });
}

/**
 * Tells of the matches of a search that the filters hide.
 * @param {View} view
 * @param {number} shown
 */
function showHidden(view, shown) {
  const unfiltered = { ...view, ...UNFILTERED };
  const isFiltered = addressOf(unfiltered) !== addressOf(view);
  const hidden = view.search && isFiltered ? testsIn(unfiltered).length - shown : 0;
  const words = `The filters hide ${figure(hidden)} ${hidden === 1 ? "match" : "matches"}. `;
  byId("hidden").replaceChildren(words, button("", () => refine(UNFILTERED), "Drop the filters"));
  byId("hidden").hidden = hidden <= 0;
}

/**
 * Tells of the filters that have no menu.
 * @param {View} view
 */
function showNarrowing(view) {
  const shortcut = SHORTCUTS.find(({ key }) => key === view.only);
  const heading = report.causes[causeOf(view) ?? -1]?.heading ?? ["That test has not failed here"];
  const words = view.cause ? prose(heading) : [shortcut?.label ?? ""];
  const widen = button("", () => refine({ only: "", cause: "" }), "Show all");
  byId("narrowed").replaceChildren(element("strong", "", ...words), " ", widen);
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
  // A link from another attempt may be to a page that this one lacks.
  if (page < pageOf(view)) amend({ page: String(page) });
  const first = (page - 1) * PAGE_SIZE;
  const last = Math.min(first + PAGE_SIZE, matches.length);
  const onPage = matches.slice(first, last);
  byId("tests").replaceChildren(...onPage.map((test) => testRow(test, view.open.includes(test.id))));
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
