// The whole map in a corner, with the tanks that are in view.

import { byId, pen } from "../dom.js";
import { SUMMARY, TANK } from "../kernel.js";
import { css, markColour, tankColour } from "../view/palette.js";
import { zonesAt } from "../view/zones.js";
/** @import { GameMap, RenderState } from "../kernel.js" */
/** @import { Zone } from "../view/zones.js" */

const PIXELS = 376;
const OUTLINE_PIXELS = 2.5; // so that a thin wall shows on a large map

/** @param {{points: number[][]}[]} shapes */
function pathOf(shapes) {
  const path = new Path2D();
  for (const { points } of shapes) [...points, points[0]].forEach(([x, y], at) => (at ? path.lineTo(x, y) : path.moveTo(x, y)));
  return path;
}

/**
 * @param {CanvasRenderingContext2D} layer
 * @param {Path2D} path
 * @param {string} colour
 */
function fill(layer, path, colour) {
  layer.fillStyle = colour;
  layer.fill(path);
}

export class Minimap {
  #walls = pen(byId("minimap-walls", HTMLCanvasElement));
  #dots = pen(byId("minimap-dots", HTMLCanvasElement));
  #unitsPerPixel = 1;
  /** @type {Zone[]} */
  #zones = [];
  /** Look, team, x and y. @type {[string, number, number, number][]} */
  #markers = [];

  /** @param {{zones?: Zone[], markers?: [string, number, number, number][]}} message */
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
      const path = pathOf(walls.filter((wall) => wall.stopsBullets === high)), colour = high ? "#b9b4a8" : "#5f6b55";
      fill(this.#walls, path, colour);
      Object.assign(this.#walls, { strokeStyle: colour, lineWidth: OUTLINE_PIXELS / scale, lineJoin: "round" });
      this.#walls.stroke(path);
    }
  }

  /** @param {RenderState} renderState */
  update({ summary, tanks }) {
    this.#dots.clearRect(-1e6, -1e6, 2e6, 2e6);
    this.#dots.globalAlpha = 0.45;
    for (const zone of zonesAt(this.#zones, summary[SUMMARY.tick])) fill(this.#dots, pathOf([zone]), css(markColour(zone.team)));
    this.#dots.globalAlpha = 1;
    for (const [, team, x, y] of this.#markers) {
      this.#dot(x, y, 13, "#fff");
      this.#dot(x, y, 9, css(markColour(team)));
    }
    for (let at = (summary[SUMMARY.tankCount] - 1) * TANK.size; at > 0; at -= TANK.size) {
      if (tanks[at + TANK.hp] === 0) continue;
      const colour = tankColour(tanks[at + TANK.id] >>> 0, tanks[at + TANK.team] | 0, false);
      this.#dot(tanks[at + TANK.x], tanks[at + TANK.y], 5, css(colour));
    }
    this.#dot(tanks[TANK.x], tanks[TANK.y], 8, "#3fe0c5");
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
