// Poses a tank model for each tank in the render state, and keeps what is only for show.

import { EFFECT, EFFECT_KIND, SUMMARY, TANK } from "../kernel.js";
import { Instances } from "./gl.js";
import { tankMesh } from "./models.js";
import { tankColour } from "./palette.js";
import { SOLID } from "./solids.js";
/** @import { RenderState } from "../kernel.js" */
/** @import { Effects } from "./effects.js" */

export const MOST_TANKS = 129;
const REMEMBERED = 1024; // by id, which wraps: two tanks that share a place only look a little off
const TREAD_SPACING = 10;
const MUZZLE_REACH = 90;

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
    for (let i = 0; i < summary[SUMMARY.effectCount] * EFFECT.size; i += EFFECT.size) {
      const dx = effects[i + EFFECT.x] - tanks[at + TANK.x], dy = effects[i + EFFECT.y] - tanks[at + TANK.y];
      const isItsShot = dx * dx + dy * dy < MUZZLE_REACH ** 2 && effects[i + EFFECT.mine] === (at ? 0 : 1);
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
    data[to + SOLID.level] = tanks[at + TANK.level];
    data[to + SOLID.perks] = tanks[at + TANK.perks];
    data[to + SOLID.rolled] = this.#rolled[id % REMEMBERED];
    data[to + SOLID.recoil] = this.#recoil[id % REMEMBERED];
    data[to + SOLID.soot] = tanks[at + TANK.hp] ? 0 : 0.85;
    for (let i = 0; i < 3; i++) data[to + SOLID.red + i] = colour[i];
  }
}
