// How a round ended, and what comes next.

import { byId, element, nameTag, say, seconds, swatch } from "../dom.js";
/** @import { Roster } from "./roster.js" */

/** @typedef {[id: number, name: string, score: number, kills: number, deaths: number]} Standing */

export class Result {
  #panel = byId("result");
  #scoreName = "";
  #isReplay = false;
  #round = 0;
  /** @type {number | null} */
  #nextRoundAt = null;
  /** Whether it is shown, and its arena will have no other round. */
  isLast = false;
  /** In a line, for the start screen. */
  verdict = "";

  /** @param {Roster} roster */
  constructor(roster) {
    this.roster = roster;
  }

  /** @param {any} message */
  onMessage(message) {
    if (message.type === "welcome") this.#isReplay = message.replay === true;
    this.#scoreName = message.score_name ?? this.#scoreName;
    if (message.type === "result") this.#show(message);
    else if (message.result) this.#show(message.result);
    else if ("score_name" in message || (message.round ?? this.#round) !== this.#round) this.hide();
    this.#round = message.round ?? this.#round;
  }

  hide() {
    this.#panel.hidden = true;
    this.isLast = false;
    this.verdict = "";
  }

  update() {
    const wait = this.#nextRoundAt === null ? null : Math.max(0, Math.ceil(this.#nextRoundAt - seconds()));
    say(byId("result-next"), wait === null ? "" : `Next round in ${wait}`);
  }

  /** @param {any} result */
  #show(result) {
    const { won, winner, reason, shots, hits, next_round_seconds: wait } = result;
    const title = won ? "Victory" : winner === null ? "A draw" : `${winner} wins`;
    const detail = [reason, shots && `shots that hit: ${Math.min(hits, shots)} of ${shots}`].filter(Boolean).join(" · ");
    say(byId("result-title"), title);
    say(byId("result-detail"), detail);
    this.#showStandings(result);
    this.#nextRoundAt = wait === null || this.#isReplay ? null : seconds() + wait;
    this.isLast = wait === null && !this.#isReplay;
    this.verdict = [title, detail].filter(Boolean).join(": ");
    byId("result-actions").hidden = !this.isLast;
    this.#panel.hidden = false;
    this.update();
  }

  /** @param {any} result */
  #showStandings({ standings, standings_places: places = [], standings_teams: teams = [], place, team, score, kills, deaths }) {
    const { ownId } = this.roster;
    /** @type {HTMLElement[]} */
    const rows = standings.map((/** @type {Standing} */ standing, /** @type {number} */ at) =>
      this.#row(standing, places[at] ?? at + 1, teams[at]),
    );
    if (place && !standings.some((/** @type {Standing} */ [id]) => id === ownId)) {
      rows.push(this.#row([ownId, this.roster.nameOf(ownId), score, kills, deaths], place, team));
    }
    const headings = ["", "Player", ...this.#columns(this.#scoreName, "Kills", "Deaths")];
    byId("result-headings").replaceChildren(...headings.map((heading) => element("th", "", heading)));
    byId("standings").replaceChildren(...rows);
  }

  /**
   * A score that is called what another column is takes that column's place.
   * @template Cell
   * @param {Cell} score
   * @param {Cell} kills
   * @param {Cell} deaths
   */
  #columns(score, kills, deaths) {
    const name = this.#scoreName.toLowerCase();
    return [score, ...(name === "kills" ? [] : [kills]), ...(name === "deaths" ? [] : [deaths])];
  }

  /**
   * @param {Standing} standing
   * @param {number} place
   * @param {number} team
   */
  #row([id, name, score, kills, deaths], place, team) {
    const who = element("td", "", ...swatch(team), nameTag(name, false));
    const [first, ...counts] = [place, ...this.#columns(score, kills, deaths)].map((n) => element("td", "", String(n)));
    return element("tr", id === this.roster.ownId ? "own" : "", first, who, ...counts);
  }
}
