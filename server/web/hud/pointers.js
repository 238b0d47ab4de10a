// Arrows over the game: at the edge for enemies who are in range but out of the window, so that a
// narrow window is no handicap, and on a star until the player has taken their first.

import { byId, element, remembered } from "../dom.js";
import { LOOK, PROP, SUMMARY, TANK } from "../kernel.js";
/** @import { RenderState } from "../kernel.js" */
/** @import { Camera } from "../view/camera.js" */

const MOST_ARROWS = 8;

/**
 * The places of some rows of a render state, the nearest to the own tank first.
 * @param {Float64Array} own
 * @param {Float64Array} rows
 * @param {{x: number, y: number, size: number}} layout
 * @param {number} count
 * @param {(at: number) => boolean} isWanted
 */
function nearestFirst(own, rows, layout, count, isWanted) {
  const found = [];
  for (let at = 0; at < count * layout.size; at += layout.size) {
    if (isWanted(at)) found.push({ dx: rows[at + layout.x] - own[TANK.x], dy: rows[at + layout.y] - own[TANK.y] });
  }
  return found.sort((a, b) => Math.hypot(a.dx, a.dy) - Math.hypot(b.dx, b.dy));
}

/**
 * @param {HTMLElement} target
 * @param {number} across from -1 to 1
 * @param {number} down
 */
function put(target, across, down) {
  Object.assign(target.style, { left: `${50 + 50 * across}%`, top: `${50 + 50 * down}%` });
}

/** 1 at the window's edge. @param {{across: number, down: number}} place */
const reachOf = ({ across, down }) => Math.max(Math.abs(across), Math.abs(down));

export class Pointers {
  #arrows = Array.from({ length: MOST_ARROWS }, () => Object.assign(element("i", ""), { hidden: true }));
  #hint = byId("hint");
  #hasTakenStar = remembered("has-taken-star") === "true";
  #isPlayer = false;

  /** @param {Camera} camera */
  constructor(camera) {
    this.camera = camera;
    byId("arrows").append(...this.#arrows);
  }

  /** @param {any} message */
  onMessage(message) {
    if (message.type === "welcome") this.#isPlayer = !message.spectating;
  }

  /** @param {RenderState} renderState */
  update(renderState) {
    this.#pointAtEnemies(renderState);
    this.#pointAtStar(renderState);
  }

  /** @param {{dx: number, dy: number}} offset from the own tank */
  #placeOf = ({ dx, dy }) => this.camera.placeOf(this.camera.x + dx, this.camera.y + dy);

  /** @param {RenderState} renderState */
  #pointAtEnemies({ summary, tanks }) {
    const { viewWidth, viewHeight, windowWidth, windowHeight } = this.camera, team = tanks[TANK.team];
    /** @param {number} at */
    const isEnemy = (at) => at > 0 && tanks[at + TANK.hp] > 0 && (!team || tanks[at + TANK.team] !== team);
    const unseen = nearestFirst(tanks, tanks, TANK, this.#isPlayer && tanks[TANK.hp] ? summary[SUMMARY.tankCount] : 0, isEnemy)
      .filter(({ dx, dy }) => 2 * Math.abs(dx) <= viewWidth && 2 * Math.abs(dy) <= viewHeight)
      .map(this.#placeOf)
      .filter((place) => reachOf(place) > 1);
    this.#arrows.forEach((arrow, index) => {
      const place = unseen[index];
      arrow.hidden = !place;
      if (!place) return;
      put(arrow, place.across / reachOf(place), place.down / reachOf(place));
      arrow.style.rotate = `${Math.atan2(place.down * windowHeight, place.across * windowWidth)}rad`;
    });
  }

  /** @param {RenderState} renderState */
  #pointAtStar({ summary, tanks, props }) {
    if (!this.#hint.hidden && summary[SUMMARY.score] > 0) {
      this.#hasTakenStar = true;
      remembered("has-taken-star", "true");
    }
    /** @param {number} at */
    const isStar = (at) => props[at + PROP.look] === LOOK.silver_star || props[at + PROP.look] === LOOK.gold_star;
    const isNeeded = this.#isPlayer && !this.#hasTakenStar && tanks[TANK.hp] > 0;
    const stars = nearestFirst(tanks, props, PROP, isNeeded ? summary[SUMMARY.propCount] : 0, isStar);
    const place = stars.map(this.#placeOf).find((each) => reachOf(each) < 0.8);
    this.#hint.hidden = !place;
    if (place) put(this.#hint, place.across, place.down);
  }
}
