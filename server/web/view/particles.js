// Particles are written once, when they are born. The vertex shader moves, grows and fades them.

import { Instances, SQUARE, compile } from "./gl.js";

/**
 * @typedef {object} Kind
 * @property {readonly number[]} colour Premultiplied, so that an alpha of 0 adds light.
 * @property {number} seconds
 * @property {number} from The radius at birth.
 * @property {number} to The radius at death.
 * @property {number} speed Scattered about the given angle by `spread` radians.
 * @property {number} spread
 * @property {number} rise
 * @property {number} stretch Over 0, it lies flat, this many times as long as it is wide.
 * @property {number} softness Below 0, it is a ring of that thickness.
 */

const VERTEX = `
layout(location = 0) in vec4 corner;
layout(location = 1) in vec4 birth; // where and when
layout(location = 2) in vec4 motion; // speed, angle, rise, seconds
layout(location = 3) in vec4 shape; // first and last radius, stretch, softness
layout(location = 4) in vec4 paint;
out vec2 offset;
out vec4 tint;
out float softness;
void main() {
  float age = clamp((eye.w - birth.w) / motion.w, 0.0, 1.0), eased = 1.0 - pow(1.0 - age, 3.0);
  vec3 at = birth.xyz + vec3(turned(vec2(motion.x, 0), motion.y) * eased / 3.0, motion.z * age) * motion.w;
  vec2 reach = corner.xy * mix(shape.x, shape.y, eased) * step(age, 0.999);
  at += shape.z > 0.0 ? vec3(turned(reach * vec2(shape.z, 1), motion.y), 0)
                      : vec3(reach.x, 0, 0) + SCREEN_UP * reach.y;
  offset = corner.xy;
  tint = paint * (1.0 - age * age);
  softness = shape.w;
  gl_Position = project(at);
}`;

const FRAGMENT = `
in vec2 offset;
in vec4 tint;
in float softness;
void main() {
  float radius = length(offset);
  float width = max(abs(softness), 0.001); // smoothstep is undefined unless its edges rise
  float ring = (0.15 + 0.85 * smoothstep(1.0 - 2.0 * width, 1.0 - width, radius)) * (1.0 - smoothstep(0.96, 1.0, radius));
  colour = tint * (softness < 0.0 ? ring : 1.0 - smoothstep(1.0 - width, 1.0, radius));
}`;

/** @param {WebGL2RenderingContext} gl */
export const particleProgram = (gl) => compile(gl, VERTEX, FRAGMENT);

// Math.random() boxes each number that it returns, so the draw loop cycles through these.
const CHANCES = Float32Array.from({ length: 1021 }, Math.random);

/** A ring: when it is full, the oldest give way. */
export class Particles {
  /** Where the next ones are born: x, y, z, time, angle, scale. Numbers in an array are never boxed. */
  source = new Float64Array([0, 0, 0, 0, 0, 1]);
  #next = 0;
  #chance = 0;
  #uploaded = 0;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {number} capacity
   */
  constructor(gl, capacity) {
    this.instances = new Instances(gl, SQUARE, 4, capacity);
  }

  /**
   * @param {Kind} kind
   * @param {number} count
   */
  emit(kind, count) {
    const { instances, source } = this, { data } = instances;
    for (let n = 0; n < count; n++) {
      const at = instances.floats * this.#next, vigour = count > 1 ? 0.45 + 0.55 * CHANCES[this.#chance] : 1;
      for (let i = 0; i < 4; i++) {
        data[at + i] = source[i];
        data[at + 12 + i] = kind.colour[i];
      }
      data[at + 4] = kind.speed * vigour;
      data[at + 5] = source[4] + kind.spread * (2 * CHANCES[(this.#chance + 1) % CHANCES.length] - 1);
      data[at + 6] = kind.rise * vigour;
      data[at + 7] = kind.seconds * vigour;
      data[at + 8] = kind.from * source[5];
      data[at + 9] = kind.to * vigour * source[5];
      data[at + 10] = kind.stretch;
      data[at + 11] = kind.softness;
      this.#chance = (this.#chance + 2) % CHANCES.length;
      instances.count = Math.max(instances.count, ++this.#next);
      if (this.#next === instances.capacity) {
        instances.upload(this.#uploaded, this.#next);
        this.#next = this.#uploaded = 0;
      }
    }
  }

  clear() {
    this.#next = this.#uploaded = this.instances.count = 0;
  }

  draw() {
    this.instances.upload(this.#uploaded, this.#next);
    this.#uploaded = this.#next;
    this.instances.draw();
  }
}
