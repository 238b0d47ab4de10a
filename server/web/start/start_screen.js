// Where a player chooses a name and a game.

import { MAX_NAME_LENGTH } from "../constants.js";
import { byId, element, remembered, say } from "../dom.js";
import { isAlone, lookInto } from "../net/fleet.js";
import { Boards } from "./boards.js";
/** @import { Place } from "../place.js" */

/** @typedef {{name: string, title: string, description: string, max_players: number, one_round: boolean, replay?: boolean}} Mode */

const LOOK_MS = 3000;

export class StartScreen {
  #screen = byId("start");
  #name = byId("name", HTMLInputElement);
  #form = byId("join", HTMLFormElement);
  #boards = new Boards();
  /** @type {Mode[]} */
  #modes = [];
  /** What the friends in the place's arena were last known to play. */
  #friendsMode = "";
  /** Who is there now. @type {Awaited<ReturnType<typeof lookInto>>} */
  #company;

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
    setInterval(() => document.hidden || this.#lookForFriends(), LOOK_MS);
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
    this.#lookForFriends();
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
    this.#company = undefined;
    this.#lookForFriends();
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

  /** The choice of game follows theirs, unless the player has made another. */
  async #lookForFriends() {
    const { server, arena } = this.place;
    if (!arena || !this.isShown) return;
    const company = await lookInto(server, arena);
    if (!this.isShown || arena !== this.place.arena) return;
    const follows = company && !this.changesGame && company.mode !== this.place.mode;
    if (follows) this.place.change({ mode: company.mode });
    this.#friendsMode = company?.mode ?? this.#friendsMode;
    this.#company = company;
    this.#showInvitation();
    if (follows) this.#showChoice();
  }

  #showInvitation() {
    const { arena, mode } = this.place, company = this.#company;
    /** @param {string} name */
    const titleOf = (name) => this.#modes.find((each) => each.name === name)?.title ?? name;
    const lines = [`You are invited to the game “${arena.slice(0, 40)}”.`];
    if ([...arena].length > MAX_NAME_LENGTH) lines.push("That name is too long, so the link is not right.");
    else if (company) lines.push(`${company.people} ${company.people > 1 ? "are" : "is"} playing ${titleOf(company.mode)}.`);
    else if (company === null && isAlone()) lines.push("Nobody is there now.");
    if (this.changesGame && company?.public) lines.push(`Play takes you to ${titleOf(mode)} without them.`);
    else if (this.changesGame && company !== null) lines.push(`Play changes it to ${titleOf(mode)} for everyone.`);
    say(byId("invited"), lines.join(" "));
    byId("invitation").hidden = !arena;
  }

  #showChoice() {
    const chosen = this.#modes.find(({ name }) => name === this.place.mode);
    if (!chosen) return;
    for (const choice of byId("modes").querySelectorAll("input")) choice.checked = choice.value === chosen.name;
    say(byId("about-mode"), chosen.description);
    this.#boards.show(chosen);
  }

  #showPlace() {
    this.#showChoice();
    this.#showInvitation();
  }
}
