// What a mode shows: team scores, the clock, its status line and buttons, announcements, results.

import { Announcements } from "./announcements.js";
import { seconds } from "../connection.js";
import { byId, coloured, element, say } from "../dom.js";
import { teamColour } from "../view/palette.js";
/** @import { Roster } from "./roster.js" */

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
  /** @type {number | null} */
  #nextRoundAt = null;
  /** @type {number[][]} */
  #teams = [];
  /** The latest result in a line, for the start screen. */
  verdict = "";

  /**
   * @param {Roster} roster
   * @param {(choice: string) => void} onChoice
   */
  constructor(roster, onChoice) {
    this.roster = roster;
    this.onChoice = onChoice;
  }

  /** @param {any} message */
  onMessage(message) {
    if (message.type === "result") return this.#showResult(message);
    if (message.type === "welcome") {
      this.#isReplay = message.replay === true;
      this.#announcements.clear();
    }
    if ("round" in message) {
      byId("result").hidden = true;
      this.verdict = "";
    }
    if ("score_name" in message) {
      for (const id of ["score-name", "result-score-name"]) byId(id).textContent = message.score_name;
    }
    if ("clock" in message) {
      this.#toldAt = seconds();
      this.#endsAt = message.clock === null ? null : this.#toldAt + message.clock;
    }
    if ("teams" in message) this.#teams = message.teams;
    if ("clock" in message || "teams" in message) this.#showTally();
    if ("status" in message) say(byId("mode-status"), message.status);
    if ("choices" in message) this.#offer(message.choices);
    if ("announce" in message) this.#announcements.add(message.announce);
  }

  update() {
    this.#announcements.update();
    /** @param {number} time */
    const until = (time) => Math.max(0, Math.ceil(time - (this.#isReplay ? this.#toldAt : seconds())));
    say(this.#clock, this.#endsAt === null ? "" : clockFace(until(this.#endsAt)));
    say(byId("result-next"), this.#nextRoundAt === null ? "" : `Next round in ${until(this.#nextRoundAt)}`);
  }

  #showTally() {
    const scores = this.#teams.map(([team, score]) => coloured(element("b", "", String(score)), teamColour(team)));
    const half = Math.ceil(scores.length / 2);
    byId("tally").replaceChildren(...scores.slice(0, half), this.#clock, ...scores.slice(half));
    byId("tally").hidden = !scores.length && this.#endsAt === null;
  }

  /** @param {string[]} choices */
  #offer(choices) {
    const buttons = choices.map((choice) => {
      const button = element("button", "", choice);
      button.addEventListener("click", () => this.onChoice(choice));
      return button;
    });
    byId("choices").replaceChildren(...buttons);
  }

  /** @param {any} result */
  #showResult({ won, winner, reason, shots, hits, standings, next_round_seconds: wait }) {
    const title = won ? "Victory" : winner === null ? "A draw" : `${winner} wins`;
    const detail = [reason, shots !== undefined && `you fired ${shots} and hit with ${hits}`].filter(Boolean).join(" · ");
    const rows = standings.map((/** @type {[number, ...string[]]} */ [id, ...cells]) =>
      element("tr", id === this.roster.ownId ? "own" : "", ...cells.map((cell) => element("td", "", String(cell)))),
    );
    say(byId("result-title"), title);
    say(byId("result-detail"), detail);
    byId("standings").replaceChildren(...rows);
    byId("result").hidden = false;
    this.#nextRoundAt = wait === null || this.#isReplay ? null : seconds() + wait;
    this.verdict = `${title}: ${detail}`;
  }
}
