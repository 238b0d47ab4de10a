// Draws a mode's own pictures. One lies on the ground, or faces the camera above its shadow.

import { FIRST_OWN_LOOK } from "../constants.js";
import { pen } from "../dom.js";
import { Instances, SQUARE, TEXTURE_UNITS, compile } from "./gl.js";
import { markColour } from "./palette.js";

const FLAT = 0, SHADOW = 1, UPRIGHT = 2, RING = 3;
const MOST_LARGE_LAYERS = 16, LARGE_PIXELS = 512, SMALL_PIXELS = 256;

const VERTEX = `
layout(location = 0) in vec4 corner;
layout(location = 1) in vec4 place; // x, y, lift, radius
layout(location = 2) in vec4 what; // layer, kind
layout(location = 3) in vec4 paint;
out vec2 offset;
flat out vec3 tint;
flat out float layer;
flat out int kind;
void main() {
  kind = int(what.y);
  layer = what.x;
  tint = paint.rgb;
  offset = corner.xy * (kind == ${SHADOW} || kind == ${RING} ? 1.2 : 1.0);
  vec2 reach = offset * place.w;
  // An upright one's lower edge is at its lift.
  vec3 middle = vec3(place.xy, place.z + SCREEN_UP.z * place.w), at = vec3(place.xy + reach, 0.5);
  if (kind == ${UPRIGHT}) at = middle + vec3(reach.x, 0, 0) - SCREEN_UP * reach.y;
  if (kind == ${SHADOW}) at.xy -= SUN.xy / SUN.z * middle.z * 0.6;
  gl_Position = project(at);
}`;

const FRAGMENT = `
uniform mediump sampler2DArray pictures;
in vec2 offset;
flat in vec3 tint;
flat in float layer;
flat in int kind;
void main() {
  vec3 texel = vec3(offset * 0.5 + 0.5, layer);
  float blur = log2(float(textureSize(pictures, 0).x) / 32.0);
  float inside = 1.0 - smoothstep(0.9, 1.1, max(abs(offset.x), abs(offset.y)));
  colour = texture(pictures, texel);
  if (kind == ${SHADOW}) colour = vec4(0.03, 0.03, 0.09, 0.32) * textureLod(pictures, texel, blur).a * inside;
  if (kind == ${RING}) colour = vec4(tint, 1) * (1.0 - smoothstep(0.05, 0.09, abs(length(offset) - 1.1)));
}`;

export class Pictures {
  /** @type {WebGLTexture | null} */
  #layers = null;
  /** @type {boolean[]} */
  #isReady = [];
  /** x, y, lift and radius of the next one. Numbers in an array are never boxed. */
  place = new Float64Array(4);

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {number} capacity
   */
  constructor(gl, capacity) {
    this.gl = gl;
    this.program = compile(gl, VERTEX, FRAGMENT);
    this.lying = new Instances(gl, SQUARE, 3, 2 * capacity);
    this.standing = new Instances(gl, SQUARE, 3, capacity);
    this.pen = pen(document.createElement("canvas"));
  }

  /** Forget them all, and make room for others. @param {number} count */
  reset(count) {
    const { gl } = this, { canvas } = this.pen, pixels = count > MOST_LARGE_LAYERS ? SMALL_PIXELS : LARGE_PIXELS;
    gl.deleteTexture(this.#layers);
    this.#isReady = Array.from({ length: count }, () => false);
    this.#layers = count ? gl.createTexture() : null;
    if (!count) return;
    canvas.width = canvas.height = pixels;
    gl.activeTexture(gl.TEXTURE0 + TEXTURE_UNITS.pictures);
    gl.bindTexture(gl.TEXTURE_2D_ARRAY, this.#layers);
    gl.texStorage3D(gl.TEXTURE_2D_ARRAY, Math.log2(pixels) + 1, gl.RGBA8, pixels, pixels, count);
    gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
    for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D_ARRAY, axis, gl.CLAMP_TO_EDGE);
  }

  /**
   * Its longer side fills its layer. A browser may give no size for an SVG that has only a viewBox.
   * @param {number} layer
   * @param {HTMLImageElement} image
   */
  set(layer, image) {
    const { gl, pen } = this, pixels = pen.canvas.width, aspect = image.naturalWidth / image.naturalHeight || 1;
    const width = pixels * Math.min(aspect, 1), height = width / aspect;
    pen.clearRect(0, 0, pixels, pixels);
    pen.imageSmoothingQuality = "high";
    pen.drawImage(image, (pixels - width) / 2, (pixels - height) / 2, width, height);
    gl.activeTexture(gl.TEXTURE0 + TEXTURE_UNITS.pictures);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);
    gl.texSubImage3D(gl.TEXTURE_2D_ARRAY, 0, 0, 0, layer, pixels, pixels, 1, gl.RGBA, gl.UNSIGNED_BYTE, pen.canvas);
    gl.generateMipmap(gl.TEXTURE_2D_ARRAY);
    this.#isReady[layer] = true;
  }

  /** Whether that look is a picture that can be drawn. @param {number} look */
  has(look) {
    const layer = look - FIRST_OWN_LOOK;
    return layer >= 0 && layer < this.#isReady.length && this.#isReady[layer];
  }

  begin() {
    this.lying.count = this.standing.count = 0;
  }

  /**
   * At `place`. A team's has a ring of its colour on the ground.
   * @param {number} look
   * @param {number} team
   * @param {boolean} isUpright
   */
  add(look, team, isUpright) {
    if (isUpright) this.#put(this.lying, look, team, SHADOW);
    if (team) this.#put(this.lying, look, team, RING);
    this.#put(isUpright ? this.standing : this.lying, look, team, isUpright ? UPRIGHT : FLAT);
  }

  /**
   * @param {Instances} batch
   * @param {number} look
   * @param {number} team
   * @param {number} kind
   */
  #put(batch, look, team, kind) {
    const { data } = batch, to = batch.floats * batch.count++, colour = markColour(team);
    for (let i = 0; i < 4; i++) data[to + i] = this.place[i];
    data[to + 4] = look - FIRST_OWN_LOOK;
    data[to + 5] = kind;
    for (let i = 0; i < 3; i++) data[to + 8 + i] = colour[i];
  }

  draw() {
    const { lying, standing } = this;
    if (!lying.count) return;
    this.gl.useProgram(this.program);
    lying.upload(0, lying.count);
    lying.draw();
    standing.upload(0, standing.count);
    standing.draw();
  }
}
