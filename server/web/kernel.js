// The WebAssembly kernel: the server's own codec and movement, and the client's netcode.

import { LOOKS, PERKS } from "./constants.js";

/**
 * Numbers the fields of one of the structs in tanksim/_kernel/client/render_state.pxd.
 * @template {string} Name
 * @param {...Name} names
 * @returns {Readonly<Record<Name | "size", number>>}
 */
function layout(...names) {
  const offsets = Object.fromEntries([...names, "size"].map((name, index) => [name, index]));
  return /** @type {Record<Name | "size", number>} */ (Object.freeze(offsets));
}

/**
 * One row of a render state as an object. This allocates, so the draw loop indexes instead.
 * @param {Readonly<Record<string, number>>} layout
 * @param {Float64Array} values
 * @param {number} row
 */
export function named({ size, ...fields }, values, row) {
  return Object.fromEntries(Object.entries(fields).map(([name, at]) => [name, values[row * size + at]]));
}

export const SUMMARY = layout(
  "playing", "tankCount", "bulletCount", "propCount", "bodyCount", "effectCount", "reloaded",
  "respawnSeconds", "score", "kills", "deaths", "killerId", "shieldSeconds", "speedSeconds",
  "rapidFireSeconds", "ricochetSeconds", "missileSeconds", "frozenSeconds", "rttMs", "leadMs", "delayMs",
  "snapshots", "corrections", "lateInputs", "gaps", "lossPercent", "connections", "isLinkBad",
  "bytesReceived", "tick", "followed",
);
export const TANK = layout(
  "id", "x", "y", "heading", "turret", "vx", "vy", "hp", "fullHp", "level", "scale", "team",
  "perks", "carriedLook", "carriedTeam", "colour", "barrels", "pellets", "bulletRange", "blastRadius",
);
export const BULLET = layout("x", "y", "angle", "flown", "style", "mine", "damage", "pellets", "blastRadius");
export const PROP = layout("x", "y", "angle", "look", "team", "ageSeconds");
export const BODY = layout("id", "x", "y", "radius", "look", "team", "stopsBullets");
export const EFFECT = layout("kind", "x", "y", "angle", "mine", "radius");
export const EFFECT_KIND = layout(
  "muzzleFlash", "wallImpact", "tankImpact", "explosion", "itemTaken", "boxBroken",
);
export const PERK = layout(...PERKS);
export const LOOK = layout(...LOOKS);
/** The lists of a render state, in order. */
export const LAYOUTS = { tanks: TANK, bullets: BULLET, props: PROP, bodies: BODY, effects: EFFECT };

const PAGE_BYTES = 65536;
const EDGE_WALLS = 4;
const LONGEST_SIGNAL_BYTES = 8; // the link reads no longer message, but only counts it

/**
 * @typedef {{points: number[][], stopsBullets: boolean}} Wall
 * @typedef {{left: number, top: number, right: number, bottom: number, walls: Wall[]}} GameMap
 * @typedef {{summary: Float64Array, tanks: Float64Array, bullets: Float64Array,
 *   props: Float64Array, bodies: Float64Array, effects: Float64Array}} RenderState The own tank is the first.
 */

export class Kernel {
  /** @param {WebAssembly.Instance} instance */
  constructor(instance) {
    this.memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
    this.call = /** @type {Record<string, (...values: number[]) => number>} */ (instance.exports);
    this.heap = this.memory.buffer.byteLength;
    this.terrain = 0;
    /** For a spectator, game seconds to a second. For a player, 0. */
    this.pace = 0;
    this.bytes = new Uint8Array(this.memory.buffer);
    this.renderState = this.#findRenderState();
    this.input = new Uint8Array(this.call.input_size());
  }

  /** @param {BufferSource} module */
  static async load(module) {
    return new Kernel((await WebAssembly.instantiate(module)).instance);
  }

  /** @returns {RenderState} */
  #findRenderState() {
    const [summary, tanks, bullets, props, bodies, effects] = [0, 1, 2, 3, 4, 5].map((part) => {
      const start = this.call.render_part(part);
      return new Float64Array(this.memory.buffer, start, (this.call.render_part(part + 1) - start) / 8);
    });
    return { summary, tanks, bullets, props, bodies, effects };
  }

  /** Growing the memory detaches every view on it. @param {number} end */
  #reserve(end) {
    this.memory.grow(Math.max(0, Math.ceil((end - this.bytes.length) / PAGE_BYTES)));
    this.bytes = new Uint8Array(this.memory.buffer);
    this.renderState = this.#findRenderState();
  }

  /**
   * @param {Uint8Array} packed
   * @returns {GameMap}
   */
  setMap(packed) {
    const { call, heap } = this;
    const terrain = heap + 16 * Math.ceil(packed.length / 16);
    this.#reserve(terrain);
    this.bytes.set(packed, heap);
    const size = call.plan_map(heap, packed.length);
    if (!size) throw new Error("The map is damaged.");
    this.#reserve(terrain + size);
    this.terrain = terrain;
    this.#buildMap();
    const walls = Array.from({ length: call.wall_count() - EDGE_WALLS }, (_, wall) => ({
      points: Array.from({ length: call.corner_count(wall) }, (_, corner) => [
        call.corner_x(wall, corner),
        call.corner_y(wall, corner),
      ]),
      stopsBullets: call.wall_stops_bullets(wall) !== 0,
    }));
    const [left, top, right, bottom] = [0, 1, 2, 3].map((side) => call.map_bound(side));
    return { left, top, right, bottom, walls };
  }

  #buildMap() {
    this.bytes.fill(0, this.terrain);
    this.call.build_map(this.heap, this.terrain);
  }

  /** Forget the last world, and the walls that it told of. Only once there is a map. */
  start() {
    this.#buildMap();
    this.call.start();
    this.call.watch(this.pace);
    this.renderState.summary.fill(0);
  }

  /** @param {number} pace */
  setPace(pace) {
    this.pace = pace;
    this.call.watch(pace);
  }

  /**
   * @param {Uint8Array} snapshot
   * @param {number} seconds
   * @returns {boolean} whether it was sound
   */
  receive(snapshot, seconds) {
    if (snapshot.length > this.call.inbox_size()) return false;
    this.bytes.set(snapshot, this.call.inbox_address());
    if (this.pace && this.call.begins_anew(snapshot.length)) this.start();
    return this.call.receive(snapshot.length, seconds) !== 0;
  }

  /** What a path's hello must say, if it is a second connection. @param {number} path */
  greet(path) {
    const address = this.call.greet(path);
    if (!address) return null;
    const [number, beside, inputs] = new Uint32Array(this.memory.buffer, address, 3);
    return { number, beside, inputs };
  }

  /**
   * Whether a message is the first of its copies to come.
   * @param {number} path
   * @param {Uint8Array | null} binary null for a text
   * @param {number} seconds
   */
  isNews(path, binary, seconds) {
    const size = binary && binary.length < LONGEST_SIGNAL_BYTES ? binary.length : 0;
    if (binary && size) this.bytes.set(binary, this.call.inbox_address());
    return this.call.is_news(path, size, seconds) !== 0;
  }

  /** @param {{throttle: number, steer: number, aim: number, fire: boolean}} controls */
  setControls({ throttle, steer, aim, fire }) {
    this.call.set_controls(throttle, steer, aim, fire ? 1 : 0);
  }

  /**
   * A message that must be sent on a path now, if any. The array is reused.
   * @param {number} seconds
   */
  takeInput(seconds, path = 0) {
    const address = this.call.take_input(path, seconds);
    if (!address) return null;
    for (let i = 0; i < this.input.length; i++) this.input[i] = this.bytes[address + i];
    return this.input;
  }

  /** Bring `renderState` up to date. @param {number} seconds */
  draw(seconds) {
    this.call.draw(seconds);
  }
}
