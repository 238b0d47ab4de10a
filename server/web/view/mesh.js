// Builds flat-shaded meshes out of prisms, for the shader in solids.js.

/** @import { Colour } from "./palette.js" */

/** How the shader treats a piece. */
export const PART = { fixed: 0, turret: 1, barrel: 2, track: 3, wall: 4, lowWall: 5 };

/**
 * @typedef {object} Style
 * @property {Colour} colour
 * @property {number} [tint] How much of the instance's colour it takes: see solids.js.
 * @property {number} [part]
 * @property {number} [taper] The size of the top, as a share of the base.
 * @property {number} [levels] A bit for each level at which it shows; 0 is all.
 * @property {number} [perk] The bit of a perk that it shows only with.
 */

/**
 * @param {number} x
 * @param {number} y
 * @param {number} length along x
 * @param {number} width
 */
export function box(x, y, length, width) {
  return [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([a, b]) => [x + (a * length) / 2, y + (b * width) / 2]);
}

/**
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 * @param {number} sides
 */
export function disc(x, y, radius, sides) {
  const angles = Array.from({ length: sides }, (_, side) => (2 * Math.PI * (side + 0.5)) / sides);
  return angles.map((angle) => [x + radius * Math.cos(angle), y + radius * Math.sin(angle)]);
}

export class Mesh {
  /** @type {number[]} */
  #floats = [];

  /**
   * @param {number[][]} outline convex, in the order that gives a positive area
   * @param {number} bottom
   * @param {number} top
   * @param {Style} style
   */
  prism(outline, bottom, top, style) {
    const { taper = 1 } = style;
    const [cx, cy] = [0, 1].map((axis) => outline.reduce((sum, point) => sum + point[axis], 0) / outline.length);
    const base = outline.map(([x, y]) => [x, y, bottom]);
    const lid = outline.map(([x, y]) => [cx + (x - cx) * taper, cy + (y - cy) * taper, top]);
    base.forEach((corner, i) => {
      const next = (i + 1) % base.length;
      this.#face([corner, base[next], lid[next], lid[i]], style);
    });
    this.#face(lid, style);
    return this;
  }

  /**
   * @param {number[][]} corners
   * @param {Style} style
   */
  #face(corners, { colour, tint = 0, part = PART.fixed, levels = 0, perk = 0 }) {
    const [u, v] = [1, 2].map((i) => corners[i].map((value, axis) => value - corners[0][axis]));
    const normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
    const unit = normal.map((value) => value / (Math.hypot(...normal) || 1));
    for (let i = 2; i < corners.length; i++) {
      for (const corner of [corners[0], corners[i], corners[i - 1]]) {
        this.#floats.push(...corner, part, ...unit, levels + 256 * perk, ...colour, tint);
      }
    }
  }

  finish() {
    return { vertices: new Float32Array(this.#floats), vectors: 3 };
  }
}
