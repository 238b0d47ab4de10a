// The whole map in a corner, with the tanks that are in view.

import { byId, pen } from "./dom.js";
import { SUMMARY, TANK } from "./kernel.js";
import { css, markColour, tankColour } from "./view/palette.js";
/** @import { GameMap, Picture } from "./kernel.js" */

const PIXELS = 376;

/**
 * @param {CanvasRenderingContext2D} layer
 * @param {{points: number[][]}[]} shapes
 * @param {string} colour
 */
function fill(layer, shapes, colour) {
  layer.beginPath();
  for (const { points } of shapes) points.forEach(([x, y], index) => (index ? layer.lineTo(x, y) : layer.moveTo(x, y)));
  layer.fillStyle = colour;
  layer.fill();
}

export class Minimap {
  #walls = pen(byId("minimap-walls", HTMLCanvasElement));
  #dots = pen(byId("minimap-dots", HTMLCanvasElement));
  #unitsPerPixel = 1;
  /** @type {import("./view/zones.js").Zone[]} */
  #zones = [];
  /** Look, team, x and y. @type {[string, number, number, number][]} */
  #markers = [];

  /** @param {any} message */
  onMessage({ zones, markers }) {
    this.#zones = zones ?? this.#zones;
    this.#markers = markers ?? this.#markers;
  }

  /** @param {GameMap} map */
  setMap({ left, top, right, bottom, walls }) {
    const scale = PIXELS / Math.max(right - left, bottom - top);
    this.#unitsPerPixel = 1 / scale;
    for (const layer of [this.#walls, this.#dots]) {
      layer.canvas.width = Math.ceil((right - left) * scale);
      layer.canvas.height = Math.ceil((bottom - top) * scale);
      layer.setTransform(scale, 0, 0, scale, -left * scale, -top * scale);
    }
    for (const high of [false, true]) {
      fill(this.#walls, walls.filter((wall) => wall.stopsBullets === high), high ? "#b9b4a8" : "#5f6b55");
    }
  }

  /** @param {Picture} picture */
  update({ summary, tanks }) {
    this.#dots.clearRect(-1e6, -1e6, 2e6, 2e6);
    for (const zone of this.#zones) fill(this.#dots, [zone], css(markColour(zone.team), 0.45));
    for (const [, team, x, y] of this.#markers) {
      this.#dot(x, y, 13, "#fff");
      this.#dot(x, y, 9, css(markColour(team)));
    }
    for (let at = (summary[SUMMARY.tankCount] - 1) * TANK.size; at >= 0; at -= TANK.size) {
      if (tanks[at + TANK.hp] === 0 && at) continue;
      const colour = css(tankColour(tanks[at + TANK.id], tanks[at + TANK.team], at === 0));
      this.#dot(tanks[at + TANK.x], tanks[at + TANK.y], at ? 5 : 8, at ? colour : "#3fe0c5");
    }
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} pixels
   * @param {string} colour
   */
  #dot(x, y, pixels, colour) {
    this.#dots.beginPath();
    this.#dots.arc(x, y, pixels * this.#unitsPerPixel, 0, 2 * Math.PI);
    this.#dots.fillStyle = colour;
    this.#dots.fill();
  }
}
