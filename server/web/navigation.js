// Back, Forward and reloading. A game has one entry in the history, after the start screen's.

const KEY = "tanksim.unloaded";
const RETURN_SECONDS = 60; // a page that comes back later than this shows the start screen

/** So that Back goes to the start screen, and not off the site. @param {string} wayIn "play" or "watch" */
export function noteGameInHistory(wayIn) {
  if (history.state?.wayIn) history.replaceState({ wayIn }, "");
  else history.pushState({ wayIn }, "");
}

/** @param {(wayIn: string | undefined) => void} listener told of the entry that is now shown, if it is a game's */
export function onHistoryMove(listener) {
  addEventListener("popstate", ({ state }) => listener(state?.wayIn));
}

/**
 * Keep what `read` gives for the next page of this tab. It is stored only while no page is there,
 * so a duplicate of the tab, which gets a copy of the storage, finds none.
 * @param {() => object | null | undefined} read
 */
export function keepWhenUnloaded(read) {
  addEventListener("pagehide", () => {
    const kept = read();
    if (kept) sessionStorage.setItem(KEY, JSON.stringify({ kept, at: Date.now() }));
  });
  addEventListener("pageshow", ({ persisted }) => persisted && takeKept());
}

/** What this tab's last page kept, if that was lately. @returns {any} */
export function takeKept() {
  try {
    const { kept, at } = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
    sessionStorage.removeItem(KEY);
    return Date.now() - at < 1000 * RETURN_SECONDS ? kept : null;
  } catch {
    return null; // the browser allows no storage
  }
}
