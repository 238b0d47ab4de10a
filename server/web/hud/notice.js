// A line from the page itself, such as why the game has changed. It may have a link to share.

import { byId, say } from "../dom.js";

const SHOWN_MS = 12_000;

export class Notice {
  #panel = byId("notice");
  #link = byId("link");
  #timer = 0;
  /** Whether it stays until another person comes. */
  isWaitingForCompany = false;

  constructor() {
    byId("dismiss").addEventListener("click", () => this.hide());
    byId("copy").addEventListener("click", () => this.copyLink());
  }

  /**
   * @param {string} text
   * @param {{link?: URL, stays?: boolean, offersOpponent?: boolean}} [options]
   */
  show(text, { link, stays = false, offersOpponent = false } = {}) {
    clearTimeout(this.#timer);
    say(byId("notice-text"), text);
    say(this.#link, link?.href ?? "");
    say(byId("copy"), link ? "Copy" : "");
    byId("stop-waiting").hidden = !offersOpponent;
    this.#panel.hidden = !text;
    this.isWaitingForCompany = stays;
    if (text && !stays) this.#timer = setTimeout(() => this.hide(), SHOWN_MS);
  }

  hide() {
    this.show("");
  }

  /** Only a page on HTTPS or this machine has a clipboard. Elsewhere the link is selected. */
  async copyLink() {
    try {
      await navigator.clipboard.writeText(this.#link.textContent ?? "");
      say(byId("copy"), "Copied");
    } catch {
      getSelection()?.selectAllChildren(this.#link);
      say(byId("copy"), "Selected: copy it");
    }
  }
}
