// What the list shows. The address is the only record of it, so a reload, Back or a link gives the same.

const CHOICES = /** @type {const} */ (["runner", "suite", "group"]);

/** The state of each entry in the history that the page has shown. A pasted link has none. */
const SEEN = "seen";

/** @typedef {ReturnType<typeof currentView>} View */

function currentView() {
  const address = new URLSearchParams(location.hash.slice(1));
  /** @param {string} key */
  const text = (key) => address.get(key) ?? "";
  return {
    search: text("search"),
    runner: text("runner"),
    suite: text("suite"),
    group: text("group"),
    order: text("order"),
    /** The key of a shortcut. */
    only: text("only"),
    /** The id of a test, for all that have its cause. */
    cause: text("cause"),
    status: address.getAll("status"),
    page: text("page"),
    /** The ids of the rows that are open. */
    open: address.getAll("open"),
  };
}

/** @param {Partial<View>} view */
function addressOf(view) {
  const address = new URLSearchParams();
  for (const [key, values] of Object.entries(view)) {
    for (const value of [values].flat().filter(Boolean)) address.append(key, value);
  }
  address.sort();
  return `#${address}`;
}

/**
 * Goes to another view, from which Back returns.
 * @param {Partial<View>} view
 */
function visit(view) {
  if (addressOf(view) !== addressOf(currentView())) history.pushState(SEEN, "", addressOf(view));
  showList();
}

/**
 * Changes the view too slightly for Back to stop at.
 * @param {Partial<View>} changes
 */
function amend(changes) {
  history.replaceState(SEEN, "", addressOf({ ...currentView(), ...changes }));
}

/**
 * From elsewhere on the page.
 * @param {Partial<View>} view
 */
function jumpTo(view) {
  visit(view);
  byId("list").scrollIntoView();
  focusRow(0);
}
