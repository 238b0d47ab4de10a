// Where the player is, and with whom. The start screen and the connection both go by this, and the
// address bar is its mirror. It is read from there only when the page loads.

const NAME_LETTERS = "abcdefghijkmnpqrstuvwxyz23456789";
const NAME_LENGTH = 12; // 60 bits, since the name is all that keeps a game private

/** @typedef {Partial<Pick<Place, "mode" | "arena" | "server" | "isWatching" | "isWithStranger">>} Changes */

export function newArenaName() {
  const bytes = crypto.getRandomValues(new Uint8Array(NAME_LENGTH));
  return Array.from(bytes, (byte) => NAME_LETTERS[byte % NAME_LETTERS.length]).join("");
}

export class Place {
  mode = "";
  /** The arena that is shared with friends. Without one, any public game will do. */
  arena = "";
  /** The node that last had that arena, unless it is the page's own. */
  server = "";
  isWatching = false;
  /** The arena is that of a rematch with a stranger, and is forgotten on leaving. */
  isWithStranger = false;

  constructor() {
    const query = new URLSearchParams(location.search);
    for (const key of /** @type {const} */ (["mode", "arena", "server"])) this[key] = query.get(key)?.trim() ?? "";
    this.isWatching = query.has("spectate");
  }

  /** The address that brings a friend here. */
  get link() {
    const { mode, arena, server } = this;
    const url = new URL(location.pathname, location.origin);
    url.search = String(new URLSearchParams(Object.entries({ mode, arena, server }).filter(([, value]) => value)));
    return url;
  }

  /** @param {Changes} changes */
  change(changes) {
    Object.assign(this, changes);
    if (!this.arena) Object.assign(this, { server: "", isWithStranger: false });
    const url = this.link;
    if (this.isWatching) url.searchParams.set("spectate", "");
    history.replaceState(history.state, "", url);
  }
}
