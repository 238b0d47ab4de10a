// The shapes of things. A tank faces +x, and is 60 by 40 before it is scaled to its size.

import { PERK } from "../../kernel.js";
import { Mesh, PART, box, disc } from "./mesh.js";
import { PERK_COLOURS, rgb } from "../palette.js";
/** @import { GameMap } from "../../kernel.js" */

export const WALL = rgb(0xfaf1df);
export const WALL_HEIGHT = 48;
const LOW_WALL_HEIGHT = 9;
const EDGE_THICKNESS = 26;

const WHITE = rgb(0xffffff), STEEL = rgb(0x4a5162), DARK = rgb(0x30343f), GOLD = rgb(0xffd35c);
const PAINT = { colour: WHITE, tint: 1 };
const SHADE = { colour: rgb(0xb4b4be), tint: 1 };
const PALE = { colour: WHITE, tint: 0.55 };

/** The levels from `first` to `last`, as bits. @param {number} first @param {number} [last] */
const levels = (first, last = 6) => (1 << (last + 1)) - (1 << first);

/** Pieces that show the weapon. Their bits follow the perks', and go to the shader with those. */
export const FITTING = { oneBarrel: 1 << 8, scope: 1 << 11, flaredMuzzle: 1 << 12 };

/** @param {Mesh} mesh */
function addHull(mesh) {
  for (const side of [-1, 1]) {
    mesh.prism(box(0, side * 15, 60, 10), 0, 11, { colour: DARK, part: PART.track, taper: 0.96 });
    mesh.prism(box(-24, side * 6, 6, 6), 17, 19, { colour: DARK });
    mesh.prism(box(26, side * 7, 2.5, 4), 12, 16, { colour: rgb(0xfff3c4) });
    mesh.prism(box(0, side * 16, 34, 8), 11, 14, { ...SHADE, levels: levels(2), taper: 0.9 });
    mesh.prism(box(23, side * 16, 11, 8), 11, 14, { ...PALE, levels: levels(4), taper: 0.85 });
    mesh.prism(box(-23, side * 16, 11, 8), 11, 18, { colour: GOLD, levels: levels(6), taper: 0.8 });
  }
  mesh.prism(box(0, 0, 56, 24), 4, 13, SHADE);
  mesh.prism(box(-1, 0, 55, 26), 13, 18, { ...PAINT, taper: 0.88 });
}

/** @param {Mesh} mesh */
function addTurret(mesh) {
  const turret = { part: PART.turret }, barrel = { part: PART.barrel };
  mesh.prism(disc(0, 0, 14.5, 8), 18, 31, { ...PAINT, ...turret, taper: 0.76 });
  mesh.prism(disc(-2, 0, 6, 8), 31, 33, { ...PALE, ...turret, levels: levels(1, 5), taper: 0.85 });
  mesh.prism(disc(-2, 0, 7, 5), 31, 37, { colour: GOLD, ...turret, levels: levels(6), taper: 1.15 });
  mesh.prism(box(-16, 0, 10, 17), 21, 29, { ...SHADE, ...turret, levels: levels(4), taper: 0.85 });
  [[0], [-4, 4], [-6.5, 0, 6.5]].forEach((offsets, more) => {
    const perk = FITTING.oneBarrel << more;
    mesh.prism(box(12, 0, 8, 9 + 2 * Math.max(...offsets)), 22, 30, { ...SHADE, ...turret, perk });
    for (const y of offsets) {
      mesh.prism(box(27, y, 26, 4.2), 24.5, 29, { colour: STEEL, ...barrel, perk });
      mesh.prism(box(41, y, 6, 5.8), 24, 29.8, { colour: DARK, ...barrel, perk });
    }
  });
  mesh.prism(box(4, -8, 20, 5), 31, 36, { colour: DARK, ...turret, perk: FITTING.scope });
  mesh.prism(box(15, -8, 2, 4), 31.5, 36.5, { colour: rgb(0x8fe3ff), ...turret, perk: FITTING.scope });
  const flare = [[32, -2.5], [46, -6], [46, 6], [32, 2.5]];
  mesh.prism(flare, 24, 30, { colour: GOLD, ...barrel, perk: FITTING.flaredMuzzle });
}

/** Each perk bolts on a piece in its own colour. The shield is a bubble: see effects.js. @param {Mesh} mesh */
function addPerks(mesh) {
  /** @type {(perk: number, part?: number) => import("./mesh.js").Style} */
  const piece = (perk, part) => ({ colour: PERK_COLOURS[perk], perk: 1 << perk, part, taper: 0.85 });
  for (const side of [-1, 1]) {
    mesh.prism(box(-32, side * 8, 14, 9), 8, 21, piece(PERK.speed));
    mesh.prism(disc(4, side * 16, 6.5, 8), 19, 30, piece(PERK.rapid_fire, PART.turret));
    mesh.prism(box(-9, side * 11, 22, 7), 30, 38, piece(PERK.missile, PART.turret));
  }
  mesh.prism(disc(34, 0, 10, 4), 23, 32, piece(PERK.ricochet, PART.barrel));
}

export function tankMesh() {
  const mesh = new Mesh();
  addHull(mesh);
  addTurret(mesh);
  addPerks(mesh);
  return mesh.finish();
}

/** @param {GameMap} map */
export function wallMesh({ left, top, right, bottom, walls }) {
  const mesh = new Mesh();
  const high = { colour: WALL, part: PART.wall }, low = { colour: rgb(0x8fa066), part: PART.lowWall };
  for (const { points, stopsBullets } of walls) {
    mesh.prism(points, 0, stopsBullets ? WALL_HEIGHT : LOW_WALL_HEIGHT, stopsBullets ? high : low);
  }
  const x = (left + right) / 2, y = (top + bottom) / 2, half = EDGE_THICKNESS / 2;
  for (const edge of [
    box(x, top - half, right - left + 4 * half, 2 * half),
    box(x, bottom + half, right - left + 4 * half, 2 * half),
    box(left - half, y, 2 * half, bottom - top),
    box(right + half, y, 2 * half, bottom - top),
  ]) {
    mesh.prism(edge, 0, WALL_HEIGHT, high);
  }
  return mesh.finish();
}
