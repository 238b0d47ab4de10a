// The sand: one quad under the view, textured with noise that is made at the start.

import { Instances, SQUARE, TEXTURE_UNITS, compile, texture } from "./gl.js";

const SIZE = 256;

const VERTEX = `
layout(location = 0) in vec4 corner;
out vec2 at;
void main() {
  at = area.xy + corner.xy * area.zw;
  gl_Position = project(vec3(at, 0));
}`;

const FRAGMENT = `
in vec2 at;
void main() {
  float dune = texture(grain, at / 3100.0).r;
  vec4 fine = texture(grain, at / 430.0);
  float height = dune + 0.07 * fine.g;
  vec3 sand = mix(vec3(0.87, 0.72, 0.50), vec3(0.93, 0.81, 0.59), smoothstep(0.455, 0.465, height));
  sand = mix(sand, vec3(0.96, 0.86, 0.66), smoothstep(0.635, 0.645, height));
  sand *= 0.955 + 0.07 * fine.g + 0.012 * sin(at.y * 0.21 + at.x * 0.08 + dune * 110.0);
  sand *= 1.0 - 0.3 * smoothstep(0.35, 0.7, fine.b) * (1.0 - smoothstep(0.4, 0.6, dune));
  if (any(lessThan(at, bounds.xy)) || any(greaterThan(at, bounds.zw))) sand *= vec3(0.62, 0.58, 0.62);
  colour = vec4(lit(sand, vec3(at, 0), vec3(0, 0, 1)), 1);
}`;

/**
 * Smooth noise from 0 to 1 that wraps around, as a sum of octaves.
 * @param {number[]} octaves how many cells across each is
 * @param {() => number} random
 */
function noise(octaves, random) {
  const values = new Float32Array(SIZE * SIZE).fill(0.5);
  octaves.forEach((cells, octave) => {
    const lattice = Array.from({ length: cells * cells }, () => (random() - 0.5) * 0.62 * 0.55 ** octave);
    /** @type {(column: number, row: number) => number} */
    const at = (column, row) => lattice[(Math.floor(row) % cells) * cells + (Math.floor(column) % cells)];
    /** @type {(a: number, b: number, place: number) => number} */
    const ease = (a, b, place) => a + (b - a) * (place % 1) ** 2 * (3 - 2 * (place % 1));
    for (let i = 0; i < values.length; i++) {
      const x = ((i % SIZE) * cells) / SIZE, y = (Math.floor(i / SIZE) * cells) / SIZE;
      values[i] += ease(ease(at(x, y), at(x + 1, y), x), ease(at(x, y + 1), at(x + 1, y + 1), x), y);
    }
  });
  return values;
}

/** Red is dunes, green is fine grain, and blue is pebbles. Everyone gets the same. */
function grainTexels() {
  let seed = 7;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const dunes = noise([6, 13, 28], random), fine = noise([24, 56, 128], random);
  const texels = new Uint8ClampedArray(4 * SIZE * SIZE);
  dunes.forEach((dune, i) => texels.set([255 * dune, 255 * fine[i], random() < 0.0012 ? 255 : 0], 4 * i));
  return texels;
}

export class Ground {
  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.program = compile(gl, VERTEX, FRAGMENT);
    this.quad = new Instances(gl, SQUARE, 1, 1);
    this.quad.count = 1;
    texture(gl, TEXTURE_UNITS.grain, gl.RGBA8, SIZE, SIZE);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, SIZE, SIZE, gl.RGBA, gl.UNSIGNED_BYTE, grainTexels());
  }

  draw() {
    this.gl.useProgram(this.program);
    this.quad.draw();
  }
}
