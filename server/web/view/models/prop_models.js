// The shapes of walls and crates that appear in play, and of items and bodies.

import { LOOK } from "../../kernel.js";
import { Mesh, PART, box, disc } from "./mesh.js";
import { WALL, WALL_HEIGHT } from "./models.js";
import { PERK_COLOURS, rgb } from "../palette.js";
/** @import { Colour } from "../palette.js" */

const INK = { colour: rgb(0x232838) }, WHITE = { colour: rgb(0xffffff) }, TINTED = { ...WHITE, tint: 1 };

/** By look, the radius of its shape, which a body's own radius replaces. */
export const BODY_RADII = new Float64Array(LOOK.size).fill(22);
BODY_RADII[LOOK.gold_star] = 30;
BODY_RADII[LOOK.ball] = BODY_RADII[LOOK.gem] = 16;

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

/** Bands of latitude, some of them in its team's colour. */
function ball() {
  const mesh = new Mesh(), bands = 8, radius = BODY_RADII[LOOK.ball];
  /** @param {number} band */
  const ring = (band) => [Math.max(radius * Math.sin((Math.PI * band) / bands), 1), radius * (1 - Math.cos((Math.PI * band) / bands))];
  for (let band = 0; band < bands; band++) {
    const [[below, bottom], [above, top]] = [ring(band), ring(band + 1)];
    mesh.prism(disc(0, 0, below, 16), bottom, top, { ...(band % 3 === 1 ? TINTED : WHITE), taper: above / below });
  }
  return mesh;
}

function barrel() {
  const mesh = new Mesh(), drum = { colour: rgb(0xd8432e) };
  mesh.prism(disc(0, 0, 21, 14), 0, 38, drum);
  for (const height of [0, 36]) mesh.prism(disc(0, 0, 22, 14), height, height + 3, INK);
  return mesh
    .prism(disc(0, 0, 21.6, 14), 15, 24, { colour: rgb(0xffd35c) })
    .prism(disc(0, 0, 19, 14), 39, 39.5, drum)
    .prism(disc(8, 5, 4, 8), 39.5, 41, INK);
}

function mine() {
  const mesh = new Mesh().prism(disc(0, 0, 18, 12), 0, 8, { colour: rgb(0x4a5162), taper: 0.8 });
  for (let spike = 0; spike < 6; spike++) mesh.prism(turned([[14, -4], [23, 0], [14, 4]], (spike * Math.PI) / 3), 0, 4, INK);
  return mesh.prism(disc(0, 0, 11, 12), 8, 9, TINTED).prism(disc(0, 0, 6, 8), 9, 13, { colour: rgb(0xff2a3c), taper: 0.7 });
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
  meshes[LOOK.ball] = ball();
  meshes[LOOK.barrel] = barrel();
  meshes[LOOK.mine] = mine();
  meshes[LOOK.gem] = new Mesh()
    .prism(disc(0, 0, 2, 6), 0, 16, { ...TINTED, taper: 8 })
    .prism(disc(0, 0, 16, 6), 16, 23, { ...WHITE, tint: 0.7, taper: 0.55 });
  meshes[LOOK.health] = token(WHITE.colour, [box(0, 0, 24, 8), box(0, 0, 8, 24)]);
  SYMBOLS.forEach((symbol, perk) => (meshes[LOOK.shield + perk] = token(PERK_COLOURS[perk], symbol)));
  return meshes.slice(LOOK.wall).map((mesh) => mesh.finish());
}
