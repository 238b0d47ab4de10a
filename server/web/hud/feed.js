// The latest kills. The player's own are not pushed out by other people's.

import { byId, element, nameTag } from "../dom.js";
/** @import { Roster } from "./roster.js" */

const MOST_LINES = { ".mine": 3, ":not(.mine)": 4 };

export class Feed {
  #list = byId("feed");

  /** @param {Roster} roster */
  constructor(roster) {
    this.roster = roster;
    this.#list.addEventListener("animationend", ({ target }) => /** @type {Element} */ (target).remove());
  }

  /** @param {any} message */
  onMessage(message) {
    const { roster } = this;
    /** @param {number} id */
    const tag = (id) => nameTag(roster.nameOf(id) || "Someone", id === roster.ownId);
    if ("score_name" in message) this.#list.replaceChildren();
    for (const [killer, victim] of message.feed ?? []) {
      const kind = [killer, victim].includes(roster.ownId) ? "mine" : "";
      this.#list.append(element("li", kind, ...(killer ? [tag(killer)] : []), element("i", "", killer ? "▸" : "✕"), tag(victim)));
    }
    for (const [kind, most] of Object.entries(MOST_LINES)) {
      for (const line of [...this.#list.querySelectorAll(`li${kind}`)].slice(0, -most)) line.remove();
    }
  }
}
