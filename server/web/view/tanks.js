// Poses a tank model for each tank in the render state, and keeps what is only for show.

import { EFFECT, EFFECT_KIND, SUMMARY, TANK } from "../kernel.js";
import { Instances } from "./gl.js";
import { FITTING, tankMesh } from "./models/models.js";
import { tankColour } from "./palette.js";
import { SOLID } from "./solids.js";
/** @import { RenderState } from "../kernel.js" */
/** @import { Effects } from "./effects.js" */

export const MOST_TANKS = 129;
const REMEMBERED = 1024; // by id, which wraps: two tanks that share a place only look a little off
const TREAD_SPACING = 10;
const MUZZLE_REACH = 90;
const USUAL_RANGE = 1400; // for which a barrel is drawn as it is modelled
const HEAVY_SCALE = 1.6, ARMOURED_LEVEL = 4;

export class Tanks {
  #rolled = new Float32Array(REMEMBERED);
  #recoil = new Float32Array(REMEMBERED);
  #time = new Float32Array(2); // now, and since the last frame

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {Effects} effects
   */
  constructor(gl, effects) {
    this.instances = new Instances(gl, tankMesh(), SOLID.vectors, MOST_TANKS);
    this.effects = effects;
  }

  /**
   * @param {RenderState} renderState
   * @param {Float32Array} eye whose last number is the time
   */
  update(renderState, eye) {
    this.#time[1] = Math.min(eye[3] - this.#time[0], 0.1);
    this.#time[0] = eye[3];
    this.instances.count = renderState.summary[SUMMARY.tankCount];
    for (let row = 0; row < this.instances.count; row++) {
      this.#animate(renderState, row * TANK.size);
      this.#pose(renderState.tanks, row);
      this.#arm(renderState.tanks, row);
    }
    this.instances.upload(0, this.instances.count);
  }

  /**
   * @param {RenderState} renderState
   * @param {number} at
   */
  #animate({ summary, tanks, effects }, at) {
    const key = tanks[at + TANK.id] % REMEMBERED, heading = tanks[at + TANK.heading], elapsed = this.#time[1];
    const speed = tanks[at + TANK.vx] * Math.cos(heading) + tanks[at + TANK.vy] * Math.sin(heading);
    const treads = Math.floor(this.#rolled[key] / TREAD_SPACING);
    this.#rolled[key] = (this.#rolled[key] + speed * elapsed) % 3000;
    if (Math.floor(this.#rolled[key] / TREAD_SPACING) !== treads) this.effects.leaveTread(tanks, at);
    this.effects.showStates(tanks, at);
    const isBurning = tanks[at + TANK.hp] < Math.min(2, tanks[at + TANK.fullHp]);
    const isPuffDue = (9 * this.#time[0] + key / 7) % 1 < 9 * elapsed;
    if (isBurning && isPuffDue) this.effects.smoulder(tanks, at);
    this.#recoil[key] = Math.max(0, this.#recoil[key] - 30 * elapsed);
    const reach = MUZZLE_REACH * Math.max(1, tanks[at + TANK.scale] / HEAVY_SCALE);
    for (let i = 0; i < summary[SUMMARY.effectCount] * EFFECT.size; i += EFFECT.size) {
      const dx = effects[i + EFFECT.x] - tanks[at + TANK.x], dy = effects[i + EFFECT.y] - tanks[at + TANK.y];
      const isItsShot = dx * dx + dy * dy < reach * reach && effects[i + EFFECT.mine] === (at ? 0 : 1);
      if (isItsShot && effects[i + EFFECT.kind] === EFFECT_KIND.muzzleFlash) this.#recoil[key] = 8;
    }
  }

  /**
   * @param {Float64Array} tanks
   * @param {number} row
   */
  #pose(tanks, row) {
    const { data } = this.instances, to = row * this.instances.floats, at = row * TANK.size;
    const id = tanks[at + TANK.id] >>> 0, colour = tankColour(id, tanks[at + TANK.team] | 0, row === 0);
    data[to + SOLID.x] = tanks[at + TANK.x];
    data[to + SOLID.y] = tanks[at + TANK.y];
    data[to + SOLID.heading] = tanks[at + TANK.heading];
    data[to + SOLID.turret] = tanks[at + TANK.turret];
    data[to + SOLID.scale] = tanks[at + TANK.scale];
    data[to + SOLID.level] = Math.max(tanks[at + TANK.level], tanks[at + TANK.scale] > HEAVY_SCALE ? ARMOURED_LEVEL : 0);
    data[to + SOLID.rolled] = this.#rolled[id % REMEMBERED];
    data[to + SOLID.recoil] = this.#recoil[id % REMEMBERED];
    data[to + SOLID.soot] = tanks[at + TANK.hp] ? 0 : 0.85;
    const paint = tanks[at + TANK.colour] | 0;
    for (let i = 0; i < 3; i++) data[to + SOLID.red + i] = paint < 0 ? colour[i] : ((paint >> (16 - 8 * i)) & 255) / 255;
  }

  /**
   * The gun shows its weapon: longer with range, flared with pellets, and stout with a blast.
   * @param {Float64Array} tanks
   * @param {number} row
   */
  #arm(tanks, row) {
    const { data } = this.instances, to = row * this.instances.floats, at = row * TANK.size;
    const length = Math.min(Math.max(tanks[at + TANK.bulletRange] / USUAL_RANGE, 0.65), 1.9);
    const scatters = tanks[at + TANK.pellets] > 1;
    data[to + SOLID.barrelLength] = length;
    data[to + SOLID.barrelWidth] = tanks[at + TANK.blastRadius] ? 2.1 : scatters ? 1.7 : 1;
    data[to + SOLID.perks] = tanks[at + TANK.perks] | (FITTING.oneBarrel << (tanks[at + TANK.barrels] - 1))
      | (length > 1.3 ? FITTING.scope : 0) | (scatters ? FITTING.flaredMuzzle : 0);
  }
}
