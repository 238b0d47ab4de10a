// Builds flat-shaded meshes out of prisms, for the shader in ../solids.js.

/** @import { Colour } from "../palette.js" */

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

const VECTORS = 3;
const VERTEX_FLOATS = 4 * VECTORS;

export class Mesh {
  // A large map has tens of millions of these, and a plain array is slow to take them.
  #floats = new Float32Array(1024);
  #length = 0;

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
    const [a, b, c] = corners;
    const ux = b[0] - a[0], uy = b[1] - a[1], uz = b[2] - a[2], vx = c[0] - a[0], vy = c[1] - a[1], vz = c[2] - a[2];
    const nx = uy * vz - uz * vy, ny = uz * vx - ux * vz, nz = ux * vy - uy * vx, size = Math.hypot(nx, ny, nz) || 1;
    const vertex = [0, 0, 0, part, nx / size, ny / size, nz / size, levels + 256 * perk, colour[0], colour[1], colour[2], tint];
    for (let i = 2; i < corners.length; i++) {
      this.#add(a, vertex);
      this.#add(corners[i], vertex);
      this.#add(corners[i - 1], vertex);
    }
  }

  /**
   * @param {number[]} corner
   * @param {number[]} vertex whose first three numbers the corner replaces
   */
  #add(corner, vertex) {
    if (this.#length + VERTEX_FLOATS > this.#floats.length) {
      const larger = new Float32Array(2 * this.#floats.length);
      larger.set(this.#floats);
      this.#floats = larger;
    }
    for (let i = 0; i < VERTEX_FLOATS; i++) this.#floats[this.#length + i] = i < 3 ? corner[i] : vertex[i];
    this.#length += VERTEX_FLOATS;
  }

  finish() {
    return { vertices: this.#floats.subarray(0, this.#length), vectors: VECTORS };
  }
}
