// The shapes of walls and crates that appear in play, and of items.

import { LOOK } from "../kernel.js";
import { Mesh, PART, box, disc } from "./mesh.js";
import { WALL, WALL_HEIGHT } from "./models.js";
import { PERK_COLOURS, rgb } from "./palette.js";
/** @import { Colour } from "./palette.js" */

const INK = { colour: rgb(0x232838) }, WHITE = { colour: rgb(0xffffff) }, TINTED = { ...WHITE, tint: 1 };

/**
 * @param {number[][]} outline
 * @param {number} angle
 */
function turned(outline, angle) {
  const cos = Math.cos(angle), sin = Math.sin(angle);
  return outline.map(([x, y]) => [x * cos - y * sin, x * sin + y * cos]);
}

/**
 * @param {Colour} colour
 * @param {number} size
 */
function star(colour, size) {
  const mesh = new Mesh(), ray = [[-2, 0], [0.33 * size, -0.25 * size], [size, 0], [0.33 * size, 0.25 * size]];
  for (let i = 0; i < 5; i++) {
    mesh.prism(turned(ray.map(([x, y]) => [1.16 * x, 1.3 * y]), i * 0.4 * Math.PI), 0, 2, INK);
    mesh.prism(turned(ray, i * 0.4 * Math.PI), 2, 7, { colour, taper: 0.8 });
  }
  return mesh;
}

function crate() {
  const mesh = new Mesh(), batten = { colour: rgb(0x7a4a22) };
  mesh.prism(box(0, 0, 42, 42), 0, 36, { colour: rgb(0xe6a93c) });
  for (let side = 0; side < 4; side++) {
    mesh.prism(turned(box(18.5, 18.5, 7, 7), (side * Math.PI) / 2), 0, 38, batten);
    mesh.prism(turned(box(0, 18.5, 30, 7), (side * Math.PI) / 2), 31, 38, batten);
  }
  return mesh.prism(turned(box(0, 0, 48, 6), Math.PI / 4), 36, 37.5, batten);
}

function flag() {
  return new Mesh()
    .prism(disc(0, 0, 9, 8), 0, 4, { ...INK, taper: 0.6 })
    .prism(disc(0, 0, 1.8, 6), 4, 64, WHITE)
    .prism([[1, -4], [38, -1], [38, 1], [1, 4]], 36, 62, TINTED);
}

/**
 * A coloured token with a dark symbol.
 * @param {Colour} colour
 * @param {number[][][]} symbol convex pieces
 */
function token(colour, symbol) {
  const mesh = new Mesh().prism(disc(0, 0, 22, 12), 0, 4, INK).prism(disc(0, 0, 19.5, 12), 4, 6, { colour });
  for (const piece of symbol) mesh.prism(piece, 6, 7, INK);
  return mesh;
}

/** @param {number} x */
const arrow = (x) => [[x - 6, -10], [x + 6, 0], [x - 6, 10]];

const SYMBOLS = [
  [[[-10, -10], [10, -10], [10, 3], [0, 13], [-10, 3]]],
  [arrow(-4), arrow(7)],
  [-8, 0, 8].map((x) => [[x - 2.5, -5], [x, -11], [x + 2.5, -5], [x + 2.5, 10], [x - 2.5, 10]]),
  [turned(box(-4, 5, 20, 4), 0.9), turned(box(4, 5, 20, 4), -0.9), box(0, 11, 20, 3)],
  [[[-4, -6], [0, -14], [4, -6], [4, 8], [-4, 8]], [[0, 0], [10, 11], [-10, 11]]],
];

/** By look, from the first. */
export function propMeshes() {
  /** @type {Mesh[]} */
  const meshes = [];
  meshes[LOOK.wall] = new Mesh().prism(box(0, 0, 80, 80), 0, WALL_HEIGHT, { colour: WALL, part: PART.wall });
  meshes[LOOK.crate] = crate();
  meshes[LOOK.gold_star] = star(rgb(0xffcc14), 30);
  meshes[LOOK.silver_star] = star(rgb(0xe4eeff), 22);
  meshes[LOOK.flag] = flag();
  meshes[LOOK.ball] = new Mesh()
    .prism(disc(0, 0, 9, 10), 0, 8, { ...TINTED, taper: 1.7 })
    .prism(disc(0, 0, 15.3, 10), 8, 18, WHITE)
    .prism(disc(0, 0, 15.3, 10), 18, 26, { ...TINTED, taper: 0.55 });
  meshes[LOOK.gem] = new Mesh()
    .prism(disc(0, 0, 2, 6), 0, 16, { ...TINTED, taper: 8 })
    .prism(disc(0, 0, 16, 6), 16, 23, { ...WHITE, tint: 0.7, taper: 0.55 });
  meshes[LOOK.health] = token(WHITE.colour, [box(0, 0, 24, 8), box(0, 0, 8, 24)]);
  SYMBOLS.forEach((symbol, perk) => (meshes[LOOK.shield + perk] = token(PERK_COLOURS[perk], symbol)));
  return meshes.slice(LOOK.wall).map((mesh) => mesh.finish());
}
