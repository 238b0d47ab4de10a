// Where a player chooses a name and a game.

import { byId, element, remembered, say } from "../dom.js";
import { Boards } from "./boards.js";
/** @import { Place } from "../place.js" */

/** @typedef {{name: string, title: string, description: string, max_players: number, one_round: boolean, replay?: boolean}} Mode */

export class StartScreen {
  #screen = byId("start");
  #name = byId("name", HTMLInputElement);
  #form = byId("join", HTMLFormElement);
  #boards = new Boards();
  /** @type {Mode[]} */
  #modes = [];
  /** What the friends in the place's arena were last known to play. */
  #friendsMode = "";

  /**
   * @param {Place} place
   * @param {(button: string) => void} onSubmit given the id of the button that was pressed
   */
  constructor(place, onSubmit) {
    this.place = place;
    this.fillName();
    byId("modes").addEventListener("change", () => {
      place.change({ mode: String(new FormData(this.#form).get("mode")) });
      this.#showPlace();
    });
    byId("drop-invitation").addEventListener("click", () => {
      place.change({ arena: "" });
      this.show("");
    });
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      remembered("name", this.#name.value.trim());
      if (this.isShown) onSubmit(event.submitter?.id ?? "play");
    });
    // A soft keyboard leaves little of the window.
    visualViewport?.addEventListener("resize", () => {
      if (document.activeElement === this.#name) this.#name.scrollIntoView({ block: "nearest" });
    });
  }

  get isShown() {
    return !this.#screen.hidden;
  }

  get name() {
    return this.#name.value.trim() || this.#name.placeholder;
  }

  /** Whether the player has chosen another game than their friends'. */
  get changesGame() {
    return this.place.arena !== "" && this.place.mode !== this.#friendsMode;
  }

  fillName() {
    this.#name.value ||= remembered("name") ?? "";
  }

  /**
   * @param {Mode[]} modes the default first
   * @returns {boolean} whether the game that the link asks for is among them
   */
  offer(modes) {
    const asked = this.place.mode;
    const found = modes.find(({ name }) => name === asked) ??
      modes.find(({ name, title }) => [name, title].some((each) => each.toLowerCase() === asked.toLowerCase()));
    this.#modes = modes;
    for (const { name, title, description } of modes) {
      const choice = Object.assign(document.createElement("input"), { type: "radio", name: "mode", value: name });
      byId("modes").append(element("label", "", choice, element("b", "", title), element("small", "", description)));
    }
    for (const id of ["play", "private"]) byId(id).hidden = modes[0].replay === true;
    this.place.change({ mode: (this.#friendsMode = (found ?? modes[0]).name) });
    this.#showPlace();
    if (asked && !found) this.show(`This server has no game called “${asked.slice(0, 40)}”. Choose one of these.`);
    return !asked || found !== undefined;
  }

  /**
   * @param {string} problem why the player is back here, or nothing
   * @param {string} [verdict] of the game that has just ended
   */
  show(problem, verdict = "") {
    this.#screen.hidden = false;
    this.#friendsMode = this.place.mode;
    say(byId("last-result"), verdict);
    say(byId("problem"), problem);
    // Not the name, into which the keys that were driving would go, and over which a phone puts its keyboard.
    byId(byId("play").hidden ? "watch" : "play").focus({ preventScroll: true });
    this.#screen.scrollTo(0, 0);
    this.#showPlace();
  }

  hide() {
    this.#screen.hidden = true;
  }

  /** @param {string} problem why this browser cannot play */
  refuse(problem) {
    this.show(problem);
    for (const button of this.#form.querySelectorAll("button")) button.disabled = true;
  }

  #showPlace() {
    const { arena, mode } = this.place, chosen = this.#modes.find(({ name }) => name === mode);
    if (!chosen) return;
    for (const choice of byId("modes").querySelectorAll("input")) choice.checked = choice.value === mode;
    const invited = `You are invited to the game “${arena.slice(0, 40)}”.`;
    const change = `If it is private, Play changes it to ${chosen.title} for everyone in it.`;
    say(byId("invited"), this.changesGame ? `${invited} ${change}` : invited);
    byId("invitation").hidden = !arena;
    say(byId("about-mode"), chosen.description);
    this.#boards.show(chosen);
  }
}
