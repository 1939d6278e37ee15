// State that survives a reload. The address has a new token for each run of the program, and so is the key.

/**
 * @param {string} name
 * @returns {unknown}
 */
export function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(location.pathname + name) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {() => unknown} value Asked for when the page is left.
 */
export function remember(name, value) {
  addEventListener("pagehide", () => {
    try {
      sessionStorage.setItem(location.pathname + name, JSON.stringify(value()));
    } catch {
      // Storage is off or full. The match goes on without it.
    }
  });
}
