// What shots, hits, wrecks and tracks look like.

import { BULLET, EFFECT, EFFECT_KIND, PERK, SUMMARY, TANK } from "../kernel.js";
import { GUN_HEIGHT } from "./camera.js";
import { rgb } from "./palette.js";
import { Particles, particleProgram } from "./particles.js";
/** @import { RenderState } from "../kernel.js" */
/** @import { Kind } from "./particles.js" */

/**
 * @param {number} hex
 * @param {number} opacity
 * @param {Partial<Kind>} rest
 * @returns {Kind}
 */
function kind(hex, opacity, rest) {
  const colour = [...rgb(hex).map((part) => part * opacity), opacity];
  return { colour, seconds: 0.3, from: 4, to: 4, speed: 0, spread: Math.PI, rise: 0, stretch: 0, softness: 0.25, ...rest };
}

const BLAST_RADIUS = 150; // of an explosion at a scale of 1
const FLASH = kind(0xfff6c8, 1, { seconds: 0.1, from: 7, to: 11, speed: 520, spread: 0, stretch: 2.4, softness: 0.4 });
const FLARE = kind(0xff9a1f, 0.9, { seconds: 0.14, from: 8, to: 22, speed: 320, spread: 0.4, softness: 0.6 });
const PUFF = kind(0xfffaf0, 0.55, { seconds: 0.8, from: 4, to: 17, speed: 190, spread: 0.7, rise: 22 });
const DUST = kind(0xb98a5c, 0.6, { seconds: 0.6, from: 4, to: 17, speed: 170, rise: 18 });
const SPARK = kind(0xfff1a8, 1, { seconds: 0.4, from: 2.2, to: 1, speed: 720, stretch: 4 });
const FIRE = kind(0xff6a1a, 0.95, { seconds: 0.75, from: 14, to: 40, speed: 300, rise: 60 });
const HEAT = kind(0xffe066, 1, { seconds: 0.42, from: 14, to: 32, speed: 260, rise: 70 });
const SMOKE = kind(0x3a3540, 0.55, { seconds: 1.9, from: 8, to: 42, speed: 150, rise: 55 });
const SMOULDER = kind(0x3a3540, 0.35, { seconds: 1.4, from: 4, to: 20, speed: 30, rise: 55, softness: 0.5 });
const BLAST = kind(0xffffff, 0.6, { seconds: 0.3, from: 20, to: 150, stretch: 1, softness: 0.1 });
const SCORCH = kind(0x38262a, 0.5, { seconds: 14, from: 58, to: 58, stretch: 1, softness: 0.8 });
const TREAD = kind(0x6b4526, 0.17, { seconds: 4, from: 5.5, to: 5.5, spread: 0, stretch: 0.55, softness: 0.3 });

const SHOCK_WAVE = kind(0xffd9a0, 0.9, { seconds: 0.45, from: 30, to: BLAST_RADIUS, stretch: 1, softness: -0.1 });
const HALO = kind(0xffffff, 0.9, { seconds: 0.35, from: 14, to: 70, softness: -0.12 });
const SPLINTER = kind(0x8a5424, 1, { seconds: 0.6, from: 3, to: 2, speed: 520, stretch: 3.5 });
const EXHAUST = kind(0xffffff, 0.6, { seconds: 0.5, from: 4, to: 12 });
const BUBBLE = kind(0x5ccbff, 0.85, { from: 50, softness: -0.09 });
const CROSSHAIRS = kind(0xff2a3c, 0.9, { from: 62, spread: 0, stretch: 1, softness: -0.07 });
const OWN_RING = kind(0xffffff, 0.8, { from: 46, spread: 0, stretch: 1, softness: -0.06 });

/** A tracer's layers, from its glow to its core: others', one's own, a ricochet and a missile. */
const TRACERS = [0xe8321e, 0x009c8a, 0x9a3cf0, 0xd81b60].map((hex) => [
  kind(hex, 0.5, { from: 6, spread: 0, stretch: 6.5, softness: 0.9 }),
  kind(hex, 1, { from: 4.6, spread: 0, stretch: 2.6 }),
  kind(0xfffbe0, 1, { from: 2.3, spread: 0, stretch: 3.4 }),
]);

/** By effect kind: what it throws into the air, and how many of each. @type {[Kind, number][][]} */
const BURSTS = [
  [[PUFF, 4], [FLARE, 3], [FLASH, 1]],
  [[DUST, 5], [SPARK, 4]],
  [[SMOULDER, 3], [FLARE, 4], [SPARK, 10]],
  [[BLAST, 1], [SMOKE, 12], [FIRE, 14], [HEAT, 8], [SPARK, 20]],
  [[HALO, 1], [SPARK, 8]],
  [[DUST, 9], [SPLINTER, 14]],
];
const HOMING = 2;

export class Effects {
  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.program = particleProgram(gl);
    this.marks = new Particles(gl, 3072);
    this.air = new Particles(gl, 2048);
    this.tracers = new Particles(gl, 1024);
  }

  /**
   * @param {RenderState} renderState
   * @param {Float32Array} eye whose last number is the time
   */
  begin({ summary, bullets, effects }, eye) {
    const { air, marks, tracers } = this;
    air.source[3] = marks.source[3] = tracers.source[3] = eye[3];
    air.source[2] = tracers.source[2] = GUN_HEIGHT;
    marks.source[2] = 0.5;
    for (let at = 0; at < summary[SUMMARY.effectCount] * EFFECT.size; at += EFFECT.size) {
      const burst = BURSTS[effects[at + EFFECT.kind]];
      air.source[0] = marks.source[0] = effects[at + EFFECT.x];
      air.source[1] = marks.source[1] = effects[at + EFFECT.y];
      air.source[4] = effects[at + EFFECT.angle];
      air.source[5] = marks.source[5] = effects[at + EFFECT.radius] / BLAST_RADIUS || 1;
      for (let i = 0; i < burst.length; i++) air.emit(burst[i][0], burst[i][1]);
      if (effects[at + EFFECT.radius]) air.emit(SHOCK_WAVE, 1);
      if (effects[at + EFFECT.kind] === EFFECT_KIND.explosion) marks.emit(SCORCH, 1);
    }
    air.source[5] = marks.source[5] = 1;
    tracers.clear();
    for (let at = 0; at < summary[SUMMARY.bulletCount] * BULLET.size; at += BULLET.size) {
      this.#trace(bullets, at);
    }
  }

  /**
   * @param {Float64Array} bullets
   * @param {number} at
   */
  #trace(bullets, at) {
    const { source } = this.tracers, style = bullets[at + BULLET.style];
    const layers = TRACERS[style ? Math.min(1 + style, 3) : bullets[at + BULLET.mine]];
    const calibre = bullets[at + BULLET.blastRadius] ? 2 : Math.min(0.8 + 0.2 * bullets[at + BULLET.damage], 1.6);
    source[5] = (style === HOMING ? 1.5 : 1) * (bullets[at + BULLET.pellets] > 1 ? 0.65 : 1) * calibre;
    const angle = (source[4] = bullets[at + BULLET.angle]);
    for (let i = 0; i < layers.length; i++) {
      const behind = Math.min(layers[i].from * layers[i].stretch * source[5], bullets[at + BULLET.flown]);
      source[0] = bullets[at + BULLET.x] - behind * Math.cos(angle);
      source[1] = bullets[at + BULLET.y] - behind * Math.sin(angle);
      this.tracers.emit(layers[i], 1);
    }
    if (style !== HOMING) return;
    this.air.source[0] = source[0];
    this.air.source[1] = source[1];
    this.air.emit(EXHAUST, 1);
  }

  /**
   * A shield, a missile's lock and, among teammates of one colour, which tank is one's own.
   * @param {Float64Array} tanks
   * @param {number} at
   */
  showStates(tanks, at) {
    const { tracers } = this, perks = tanks[at + TANK.perks];
    tracers.source[0] = tanks[at + TANK.x];
    tracers.source[1] = tanks[at + TANK.y];
    tracers.source[2] = 12;
    tracers.source[5] = tanks[at + TANK.scale];
    if (perks & (1 << PERK.shield)) tracers.emit(BUBBLE, 1);
    if (perks & (1 << PERK.hunted)) tracers.emit(CROSSHAIRS, 1);
    if (at === 0 && tanks[TANK.team]) tracers.emit(OWN_RING, 1);
  }

  /**
   * @param {Float64Array} tanks
   * @param {number} at
   */
  leaveTread(tanks, at) {
    const { source } = this.marks, heading = (source[4] = tanks[at + TANK.heading]);
    source[5] = tanks[at + TANK.scale];
    for (let side = -15; side <= 15; side += 30) {
      source[0] = tanks[at + TANK.x] - side * tanks[at + TANK.scale] * Math.sin(heading);
      source[1] = tanks[at + TANK.y] + side * tanks[at + TANK.scale] * Math.cos(heading);
      this.marks.emit(TREAD, 1);
    }
  }

  /**
   * @param {Float64Array} tanks
   * @param {number} at
   */
  smoulder(tanks, at) {
    this.air.source[0] = tanks[at + TANK.x];
    this.air.source[1] = tanks[at + TANK.y];
    this.air.emit(SMOULDER, 1);
  }

  drawOnGround() {
    this.gl.useProgram(this.program);
    this.marks.draw();
  }

  drawInAir() {
    this.gl.useProgram(this.program);
    this.tracers.draw();
    this.air.draw();
  }
}
