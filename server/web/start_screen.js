// Where a player chooses a name and a game.

import { Boards } from "./boards.js";
import { byId, element, remembered, say } from "./dom.js";
/** @import { Hello } from "./connection.js" */

export class StartScreen {
  #screen = byId("start");
  #name = byId("name", HTMLInputElement);
  #form = byId("join", HTMLFormElement);
  #link = new URLSearchParams(location.search);
  #boards = new Boards();

  /** @param {(hello: Hello) => void} onJoin */
  constructor(onJoin) {
    const arena = this.#link.get("arena") || undefined;
    this.#name.value ||= remembered("name") ?? "";
    say(byId("invited"), arena ? `You are invited to the arena “${arena}”.` : "");
    byId("modes").addEventListener("change", () => this.#boards.refresh(this.#mode));
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.#screen.hidden) return; // a link can ask to watch after Enter has been pressed
      const spectate = event.submitter === byId("watch");
      const name = this.#name.value.trim();
      remembered("name", name);
      this.#screen.hidden = true;
      onJoin({ name: name || this.#name.placeholder, mode: this.#mode || undefined, arena, spectate });
    });
  }

  get #mode() {
    return String(new FormData(this.#form).get("mode") ?? this.#link.get("mode") ?? "");
  }

  /** @param {{name: string, title: string, description: string}[]} modes the default first */
  offer(modes) {
    const chosen = modes.find(({ name }) => name === this.#link.get("mode")) ?? modes[0];
    for (const { name, title, description } of modes) {
      const choice = document.createElement("input");
      Object.assign(choice, { type: "radio", name: "mode", value: name, checked: name === chosen.name });
      byId("modes").append(element("label", "", choice, element("b", "", title), element("small", "", description)));
    }
    this.#boards.refresh(this.#mode);
  }

  /**
   * @param {string} problem why the player is back here, or nothing
   * @param {string} [verdict] of the game that has just ended
   */
  show(problem, verdict = "") {
    say(byId("last-result"), verdict);
    this.#screen.hidden = false;
    say(byId("problem"), problem);
    this.#name.focus();
    this.#boards.refresh(this.#mode);
  }

  /** @param {string} problem why this browser cannot play */
  refuse(problem) {
    this.show(problem);
    for (const button of this.#form.querySelectorAll("button")) button.disabled = true;
  }
}
