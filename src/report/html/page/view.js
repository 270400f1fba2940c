// What the list shows. The address is the only record of it, so a reload, Back or a link gives the same.

const CHOICES = /** @type {const} */ (["runner", "suite", "group"]);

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
    /** A position among the causes. */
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
  return `#${address}`;
}

/**
 * Goes to another view, from which Back returns.
 * @param {Partial<View>} view
 */
function visit(view) {
  history.pushState(null, "", addressOf(view));
  showList();
}

/**
 * Changes the view too slightly for Back to stop at.
 * @param {Partial<View>} changes
 */
function amend(changes) {
  history.replaceState(null, "", addressOf({ ...currentView(), ...changes }));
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
