// A mode's lines for a moment. Those that come together are shown together, a few at a time.

import { byId, element, seconds } from "../dom.js";

const MOST_SHOWN = 4;
const MOST_WAITING = 64;
const TOGETHER_SECONDS = 0.5;
const READING_SECONDS_A_LINE = 0.6; // before later lines take their place

export class Announcements {
  #shown = byId("announcement");
  /** @type {string[]} */
  #waiting = [];
  #shownAt = -Infinity;

  constructor() {
    this.#shown.addEventListener("animationend", ({ target }) => /** @type {Element} */ (target).remove());
  }

  /** @param {string[]} lines */
  add(lines) {
    this.#waiting = [...this.#waiting, ...lines].slice(-MOST_WAITING);
    this.update();
  }

  clear() {
    this.#waiting = [];
    this.#shown.replaceChildren();
    this.#shownAt = -Infinity;
  }

  update() {
    if (!this.#waiting.length) return;
    const age = seconds() - this.#shownAt;
    if (age >= Math.max(TOGETHER_SECONDS, READING_SECONDS_A_LINE * this.#shown.children.length)) {
      this.#shown.replaceChildren();
      this.#shownAt = seconds();
    } else if (age >= TOGETHER_SECONDS) {
      return;
    }
    const lines = this.#waiting.splice(0, MOST_SHOWN - this.#shown.children.length);
    this.#shown.append(...lines.map((line) => element("span", "", line)));
  }
}
