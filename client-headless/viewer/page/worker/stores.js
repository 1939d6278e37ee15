// The browser's key-value stores. Where it allows none, values last until the page is left.

/** @typedef {{get: (key: string) => string | null, set: (key: string, value: string) => void}} Store */

/**
 * @param {() => Storage} storage
 * @returns {Store}
 */
function storeOn(storage) {
  /** @type {Map<string, string>} */
  const unstored = new Map();
  return {
    get(key) {
      try {
        return unstored.get(key) ?? storage().getItem(key);
      } catch {
        return null;
      }
    },
    set(key, value) {
      try {
        storage().setItem(key, value);
      } catch {
        unstored.set(key, value);
      }
    },
  };
}

/** Kept for every tab, and between visits. */
export const siteStore = storeOn(() => localStorage);
/** Kept across this tab's reloads. */
export const tabStore = storeOn(() => sessionStorage);
