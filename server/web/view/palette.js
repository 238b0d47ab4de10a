// The colours: bright toy tanks on sunlit sand.

/** @typedef {readonly number[]} Colour red, green and blue, from 0 to 1 */

/** @param {number} hex @returns {Colour} */
export const rgb = (hex) => [(hex >> 16) / 255, ((hex >> 8) & 255) / 255, (hex & 255) / 255];

/** @type {Map<Colour, string>} */
const written = new Map();

/** Remembered, as the minimap asks for each tank's many times a second. @param {Colour} colour */
export function css(colour) {
  const text = written.get(colour) ?? `rgb(${colour.map((part) => Math.round(255 * part)).join(" ")})`;
  written.set(colour, text);
  return text;
}

/** Shield, speed, rapid fire, ricochet and missile. */
export const PERK_COLOURS = [0x5ccbff, 0x8bf04a, 0xff9a3c, 0xc98bff, 0xff6b81].map(rgb);
const NEUTRAL = rgb(0xa05ce6);
const OWN = rgb(0x14b8a2);
const RIVALS = [0xe8503a, 0xf08a24, 0xd9447f, 0x8f5bd6, 0x4a74e0, 0xb03a48].map(rgb);
/** The first six are those that tanksim/modes/_engine/results.py has names for. */
const TEAMS = [0xe5483a, 0x3b78e7, 0x3faa4c, 0xe9b820, 0x9a5bd6, 0xf08a24, 0x22c3d6, 0xf27fc0, 0x7a4a26, 0x596273].map(rgb);

/** A hue that is far from those of the teams just before it. @param {number} team @returns {Colour} */
function madeUpColour(team) {
  const hue = team * 0.381966, brightest = team % 2 ? 0.95 : 0.6;
  return [0, 1, 2].map((part) => brightest * (0.6 + 0.4 * Math.cos(2 * Math.PI * (hue - part / 3))));
}

/** @param {number} team from 1 */
export const teamColour = (team) => (TEAMS[team - 1] ??= madeUpColour(team));

/** For zones and items, which may be nobody's. @param {number} team */
export const markColour = (team) => (team ? teamColour(team) : NEUTRAL);

/**
 * @param {number} id
 * @param {number} team
 * @param {boolean} isOwn
 */
export function tankColour(id, team, isOwn) {
  if (team) return teamColour(team);
  return isOwn ? OWN : RIVALS[id % RIVALS.length];
}
