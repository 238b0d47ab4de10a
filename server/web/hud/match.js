// What a mode shows: team scores, the clock, its status line and buttons, and announcements.

import { Announcements } from "./announcements.js";
import { byId, coloured, element, say, seconds } from "../dom.js";
import { teamColour } from "../view/palette.js";

const LONGEST_HOST_BANNER = 60;

/** @param {number} left seconds */
export const clockFace = (left) => `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;

export class Match {
  #announcements = new Announcements();
  #clock = element("span", "");
  /** @type {number | null} */
  #endsAt = null;
  /** A replay's clock moves only when the server says so. */
  #isReplay = false;
  #toldAt = 0;
  /** @type {number[][]} */
  #teams = [];
  /** @type {string[]} */
  #choices = [];
  /** @type {string[]} */
  #ownChoices = [];

  /** @param {(choice: string) => void} onChoice */
  constructor(onChoice) {
    this.onChoice = onChoice;
    addEventListener("keydown", ({ code, repeat, ctrlKey, metaKey, altKey }) => {
      const button = byId("choices").querySelectorAll("button")[Number(/^Digit(\d)$/.exec(code)?.[1]) - 1];
      if (button?.offsetParent && !(repeat || ctrlKey || metaKey || altKey)) button.click();
    });
  }

  /** @param {any} message */
  onMessage(message) {
    if (message.type === "welcome") {
      this.#isReplay = message.replay === true;
      this.#announcements.clear();
    }
    if ("clock" in message) {
      this.#toldAt = seconds();
      this.#endsAt = message.clock === null ? null : this.#toldAt + message.clock;
    }
    if ("teams" in message) this.#teams = message.teams;
    if ("clock" in message || "teams" in message) this.#showTally();
    if ("status" in message) say(byId("mode-status"), message.status);
    if ("own_status" in message) say(byId("own-status"), message.own_status);
    this.#choices = message.choices ?? this.#choices;
    this.#ownChoices = message.own_choices ?? this.#ownChoices;
    if (message.choices || message.own_choices) this.#offer([...this.#ownChoices, ...this.#choices]);
    // The host's line is in the chat too, and a long one would cover the own tank here.
    if ("announce" in message && !(message.host?.length > LONGEST_HOST_BANNER)) this.#announcements.add(message.announce);
  }

  update() {
    this.#announcements.update();
    const now = this.#isReplay ? this.#toldAt : seconds();
    say(this.#clock, this.#endsAt === null ? "" : clockFace(Math.max(0, Math.ceil(this.#endsAt - now))));
  }

  #showTally() {
    const scores = this.#teams.map(([team, score]) => coloured(element("b", "", String(score)), teamColour(team)));
    const half = Math.ceil(scores.length / 2);
    byId("tally").replaceChildren(...scores.slice(0, half), this.#clock, ...scores.slice(half));
    byId("tally").hidden = !scores.length && this.#endsAt === null;
  }

  /** Buttons that have not changed are kept, so that a press is not lost. @param {string[]} choices */
  #offer(choices) {
    const shown = [...byId("choices").children];
    if (choices.length === shown.length && choices.every((choice, at) => shown[at].textContent === choice)) return;
    const buttons = choices.map((choice) => {
      const button = element("button", "", choice);
      button.addEventListener("click", () => this.onChoice(choice));
      return button;
    });
    byId("choices").replaceChildren(...buttons);
  }
}
