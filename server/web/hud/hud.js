// The scoreboard, the own tank's health and perks, and the banner for its death.
// None of this runs in the draw loop.

import { byId, coloured, element, nameTag, say, swatch } from "../dom.js";
import { SUMMARY, TANK } from "../kernel.js";
import { PERK_COLOURS } from "../view/palette.js";
/** @import { RenderState } from "../kernel.js" */
/** @import { Roster } from "./roster.js" */

const MOST_PIPS = 20;
const PERK_NAMES = ["Shield", "Speed", "Rapid fire", "Ricochet", "Missile"];

export class Hud {
  #health = byId("health");
  #reload = byId("reload", HTMLProgressElement);
  #death = byId("death");
  #perks = byId("perks");
  /** @type {number[][]} */
  #scores = [];
  #ownScore = 0;
  #ownTeam = 0;
  #respawns = true;

  /** @param {Roster} roster */
  constructor(roster) {
    this.roster = roster;
  }

  /** @param {any} message */
  onMessage(message) {
    if (message.type === "welcome") this.#respawns = message.respawn;
    if ("score_name" in message) byId("score-name").textContent = message.score_name;
    this.#scores = message.scores ?? this.#scores;
    if (message.scores || message.joined || message.left || message.type === "following") this.#showScores();
  }

  /** @param {RenderState} renderState */
  update({ summary, tanks }) {
    this.#showHealth(tanks[TANK.hp], tanks[TANK.fullHp]);
    this.#showPerks(summary);
    this.#reload.value = summary[SUMMARY.reloaded];
    this.#showDeath(summary, tanks);
    if (summary[SUMMARY.score] !== this.#ownScore || tanks[TANK.team] !== this.#ownTeam) {
      this.#ownTeam = tanks[TANK.team];
      this.#ownScore = summary[SUMMARY.score];
      this.#showScores();
    }
  }

  #showScores() {
    const { roster } = this, { ownId } = roster;
    const isListed = this.#scores.some(([id]) => id === ownId);
    const listed = isListed ? this.#scores : [...this.#scores, [ownId, this.#ownScore, this.#ownTeam]];
    const rows = listed.filter(([id]) => roster.isPresent(id)).map(([id, score, team]) => {
      const name = element("td", "", ...swatch(team), nameTag(roster.nameOf(id), false));
      return element("tr", id === ownId ? "own" : "", name, element("td", "", String(score)));
    });
    byId("scores").replaceChildren(...rows);
  }

  /** @param {Float64Array} summary */
  #showPerks(summary) {
    const chips = PERK_NAMES.flatMap((name, perk) => {
      const left = Math.ceil(summary[SUMMARY.shieldSeconds + perk]);
      return left ? [coloured(element("span", "", `${name} ${left}`), PERK_COLOURS[perk])] : [];
    });
    if (chips.map((chip) => chip.textContent).join("") !== this.#perks.textContent) this.#perks.replaceChildren(...chips);
  }

  /**
   * @param {number} hp
   * @param {number} fullHp
   */
  #showHealth(hp, fullHp) {
    const label = `Health ${hp} of ${fullHp}`;
    if (this.#health.ariaLabel === label) return;
    const pips = Math.min(fullHp, MOST_PIPS);
    this.#health.ariaLabel = label;
    this.#health.className = hp / fullHp <= 1 / 3 ? "low" : "";
    this.#health.replaceChildren(
      ...Array.from({ length: pips }, (_, pip) => element("i", pip / pips < hp / fullHp ? "full" : "")),
    );
  }

  /**
   * @param {Float64Array} summary
   * @param {Float64Array} tanks
   */
  #showDeath(summary, tanks) {
    const isDead = tanks[TANK.hp] === 0, followed = summary[SUMMARY.followed];
    this.#death.classList.toggle("following", followed > 0);
    this.#death.hidden = !isDead;
    if (!isDead) return;
    const killer = this.roster.nameOf(summary[SUMMARY.killerId]);
    const wait = Math.ceil(summary[SUMMARY.respawnSeconds]);
    const cause = killer ? `Destroyed by ${killer}` : "Destroyed";
    const outlook = this.#respawns ? (wait ? `Back in ${wait}` : "") : "You are out";
    const watched = this.roster.nameOf(tanks[followed * TANK.size + TANK.id]);
    say(byId("death-cause"), followed ? `Watching ${watched}` : cause);
    say(byId("death-wait"), followed ? [cause, outlook].filter(Boolean).join(" · ") : outlook);
  }
}
