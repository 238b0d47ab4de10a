// Draws the meshes of models/mesh.js, lit, and into the shadow map.

import { TEXTURE_UNITS, compile, texture } from "./gl.js";
import { PART } from "./models/mesh.js";
/** @import { Instances } from "./gl.js" */

/** An instance's floats. */
export const SOLID = Object.freeze({
  x: 0, y: 1, heading: 2, turret: 3, red: 4, green: 5, blue: 6, scale: 7,
  level: 8, perks: 9, rolled: 10, recoil: 11, soot: 12, lift: 13, barrelLength: 14, barrelWidth: 15, vectors: 4,
});
const SHADOW_WIDTH = 1536, SHADOW_HEIGHT = 1024;

const PLACING = `
layout(location = 0) in vec4 corner; // and the part
layout(location = 1) in vec4 facing; // and when it shows
layout(location = 2) in vec4 paint; // and its tint
layout(location = 3) in vec4 pose;
layout(location = 4) in vec4 livery;
layout(location = 5) in vec4 state;
layout(location = 6) in vec4 wear;
float angle() {
  return corner.w == ${PART.turret}.0 || corner.w == ${PART.barrel}.0 ? pose.w : pose.z;
}
vec3 place() {
  int levels = int(facing.w) & 255, perk = int(facing.w) >> 8;
  bool shows = (levels == 0 || (levels >> int(state.x) & 1) == 1) && (perk & int(state.y)) == perk;
  vec3 at = corner.xyz, breech = vec3(14, 0, 27);
  if (corner.w == ${PART.barrel}.0) at = breech + (at - breech) * wear.zww - vec3(state.w, 0, 0);
  return vec3(pose.xy, wear.y) + vec3(turned(at.xy, angle()), at.z) * (shows ? livery.w : 0.0);
}`;

const VERTEX = `${PLACING}
out vec3 at, normal, base;
out float tread;
flat out int part;
void main() {
  at = place();
  normal = vec3(turned(facing.xy, angle()), facing.z);
  base = mix(paint.rgb * mix(vec3(1), livery.rgb, paint.w), vec3(0.2, 0.19, 0.2), wear.x);
  tread = corner.x - state.z;
  part = int(corner.w);
  gl_Position = project(at);
}`;

const FRAGMENT = `
in vec3 at, normal, base;
in float tread;
flat in int part;
void main() {
  vec3 paint = base;
  if (part == ${PART.track}) {
    paint += 0.13 * smoothstep(0.2, 0.3, abs(fract(tread / 7.5) - 0.5));
  } else if (part == ${PART.wall}) {
    // Whitewash above a terracotta foot, under a roof of weathered clay.
    vec3 side = mix(vec3(0.80, 0.45, 0.33), paint * 1.3, smoothstep(13.0, 14.5, at.z));
    paint = normal.z > 0.5 ? vec3(0.76, 0.48, 0.38) : side * (1.0 + 0.12 * normal.x);
    paint *= 0.93 + 0.14 * textureLod(grain, (at.xy + at.z) / 700.0, 0.0).g;
  } else if (part == ${PART.lowWall}) {
    paint *= 0.72 + 0.5 * textureLod(grain, at.xy / 420.0, 0.0).g;
  }
  colour = vec4(lit(paint, at, normal), 1);
}`;

export class Solids {
  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.lit = compile(gl, VERTEX, FRAGMENT);
    this.shadow = compile(gl, `${PLACING} void main() { gl_Position = vec4(fromSun(place()), 1); }`, "void main() {}");
    const depths = texture(gl, TEXTURE_UNITS.shadows, gl.DEPTH_COMPONENT16, SHADOW_WIDTH, SHADOW_HEIGHT);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    this.shadowMap = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowMap);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, depths, 0);
    gl.drawBuffers([gl.NONE]);
  }

  /**
   * The shadow map moves by whole texels, or the edges of shadows would crawl.
   * @param {Float32Array} area its centre and half size
   */
  static align(area) {
    const across = (2 * area[2]) / SHADOW_WIDTH, down = (2 * area[3]) / SHADOW_HEIGHT;
    area[0] = Math.round(area[0] / across) * across;
    area[1] = Math.round(area[1] / down) * down;
  }

  /** @param {Instances[]} batches */
  castShadows(batches) {
    const { gl } = this;
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.shadowMap);
    gl.viewport(0, 0, SHADOW_WIDTH, SHADOW_HEIGHT);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    gl.frontFace(gl.CW); // the sun's y axis points the other way from the screen's
    this.#draw(this.shadow, batches);
    gl.frontFace(gl.CCW);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
  }

  /** @param {Instances[]} batches */
  draw(batches) {
    this.#draw(this.lit, batches);
  }

  /**
   * @param {WebGLProgram} program
   * @param {Instances[]} batches
   */
  #draw(program, batches) {
    this.gl.useProgram(program);
    this.gl.enable(this.gl.CULL_FACE);
    for (let i = 0; i < batches.length; i++) batches[i].draw();
    this.gl.disable(this.gl.CULL_FACE);
  }
}
