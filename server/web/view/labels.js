// The name and health that float above each tank. A name is drawn into an atlas once.

import { pen } from "../dom.js";
import { SUMMARY, TANK } from "../kernel.js";
import { Instances, SQUARE, TEXTURE_UNITS, compile, texture } from "./gl.js";
import { MOST_TANKS } from "./tanks.js";
/** @import { RenderState } from "../kernel.js" */
/** @import { Roster } from "../hud/roster.js" */

const CELL_WIDTH = 256, CELL_HEIGHT = 40, COLUMNS = 4, ROWS = 48;
const NEW_NAMES_A_FRAME = 3;
const NO_CELL = -1;

// A label is 128 CSS pixels by 28: the name in the upper 20, and the bar below.
const VERTEX = `
layout(location = 0) in vec4 corner;
layout(location = 1) in vec4 tank; // x, y, scale, atlas cell
layout(location = 2) in vec4 health; // hp, full hp, whether it is a friend
out vec2 pixel;
flat out vec4 bar;
void main() {
  gl_Position = project(vec3(tank.xy + vec2(0, -30.0 * tank.z), 44.0 * tank.z));
  float size = clamp(screen.y / 720.0, 0.75, 1.25);
  gl_Position.xy += (corner.xy + vec2(0, 1)) * vec2(128, 28) * size / screen.xy * gl_Position.w;
  pixel = vec2(corner.x + 1.0, 1.0 - corner.y) * vec2(64, 14);
  bar = vec4(health.xyz, tank.w);
}`;

const FRAGMENT = `
in vec2 pixel;
flat in vec4 bar;
void main() {
  vec2 cell = vec2(mod(bar.w, ${COLUMNS}.0), floor(bar.w / ${COLUMNS}.0));
  vec4 name = texture(names, (cell + pixel / vec2(128, 20)) / vec2(${COLUMNS}, ${ROWS}));
  colour = pixel.y < 20.0 && bar.w >= 0.0 ? name : vec4(0);
  vec2 inBar = abs(pixel - vec2(64, 24)) - vec2(20, 2);
  float filled = (pixel.x - 44.0) / 40.0 * bar.y;
  bool isGap = bar.y <= 12.0 && filled > 0.5 && fract(filled) < bar.y / 40.0;
  if (max(inBar.x, inBar.y) < 1.2) colour = vec4(0.1, 0.12, 0.17, 0.9);
  if (max(inBar.x, inBar.y) < 0.0 && filled < bar.x && !isGap) {
    colour = vec4(mix(vec3(1, 0.42, 0.34), vec3(0.25, 0.92, 0.78), bar.z), 1);
  }
}`;

export class Labels {
  /** @type {Map<string, number>} */
  #cells = new Map();
  #names = Array.from({ length: COLUMNS * ROWS }, () => "");
  #usedOn = new Uint32Array(COLUMNS * ROWS);
  #frame = 0;
  #mayWrite = 0;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {Roster} roster
   */
  constructor(gl, roster) {
    this.gl = gl;
    this.roster = roster;
    this.program = compile(gl, VERTEX, FRAGMENT);
    this.instances = new Instances(gl, SQUARE, 2, MOST_TANKS);
    texture(gl, TEXTURE_UNITS.names, gl.RGBA8, COLUMNS * CELL_WIDTH, ROWS * CELL_HEIGHT);
    this.pen = pen(Object.assign(document.createElement("canvas"), { width: CELL_WIDTH, height: CELL_HEIGHT }));
    Object.assign(this.pen, {
      font: "700 25px system-ui, sans-serif", textAlign: "center", lineJoin: "round", lineWidth: 6,
      strokeStyle: "#1d2230", fillStyle: "#fffaf0",
    });
  }

  /** Give a name the cell that has gone unused for longest. @param {string} name */
  #write(name) {
    const { gl, pen } = this, cell = this.#usedOn.indexOf(Math.min(...this.#usedOn));
    this.#cells.delete(this.#names[cell]);
    this.#cells.set((this.#names[cell] = name), cell);
    pen.clearRect(0, 0, CELL_WIDTH, CELL_HEIGHT);
    pen.strokeText(name, CELL_WIDTH / 2, 29, CELL_WIDTH - 10);
    pen.fillText(name, CELL_WIDTH / 2, 29, CELL_WIDTH - 10);
    gl.activeTexture(gl.TEXTURE0 + TEXTURE_UNITS.names);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);
    const left = (cell % COLUMNS) * CELL_WIDTH, top = Math.floor(cell / COLUMNS) * CELL_HEIGHT;
    gl.texSubImage2D(gl.TEXTURE_2D, 0, left, top, gl.RGBA, gl.UNSIGNED_BYTE, pen.canvas);
    return cell;
  }

  /** @param {string} name */
  #cellFor(name) {
    const cell = this.#cells.get(name) ?? (name && this.#mayWrite-- > 0 ? this.#write(name) : NO_CELL);
    if (cell !== NO_CELL) this.#usedOn[cell] = this.#frame;
    return cell;
  }

  /** @param {RenderState} renderState */
  draw({ summary, tanks }) {
    const { instances } = this, { data } = instances;
    this.#frame++;
    this.#mayWrite = NEW_NAMES_A_FRAME;
    instances.count = 0;
    for (let at = 0; at < summary[SUMMARY.tankCount] * TANK.size; at += TANK.size) {
      if (tanks[at + TANK.hp] === 0) continue;
      const to = instances.floats * instances.count++, team = tanks[at + TANK.team];
      data[to] = tanks[at + TANK.x];
      data[to + 1] = tanks[at + TANK.y];
      data[to + 2] = tanks[at + TANK.scale];
      data[to + 3] = this.#cellFor(this.roster.nameOf(tanks[at + TANK.id] >>> 0));
      data[to + 4] = tanks[at + TANK.hp];
      data[to + 5] = tanks[at + TANK.fullHp];
      data[to + 6] = at === 0 || (team !== 0 && team === tanks[TANK.team]) ? 1 : 0;
    }
    instances.upload(0, instances.count);
    this.gl.useProgram(this.program);
    instances.draw();
  }
}
