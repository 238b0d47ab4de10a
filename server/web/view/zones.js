// A mode's zones: a striped wash on the ground, inside a painted line.

import { Instances, compile } from "./gl.js";
import { markColour } from "./palette.js";

/** @typedef {{name: string, team: number, points: number[][]}} Zone */

const LINE_WIDTH = 7;

const VERTEX = `
layout(location = 0) in vec4 corner; // and whether it is of the line
layout(location = 1) in vec4 paint;
out vec3 at;
out vec3 tint;
void main() {
  at = corner.xyw;
  tint = paint.rgb;
  gl_Position = project(vec3(corner.xy, 0.3));
}`;

const FRAGMENT = `
in vec3 at;
in vec3 tint;
void main() {
  float stripe = smoothstep(0.22, 0.28, abs(fract((at.x + at.y - 20.0 * eye.w) / 56.0) - 0.5));
  colour = vec4(tint, 1) * max(0.16 + 0.1 * stripe, 0.85 * at.z);
}`;

/**
 * @param {number[]} a
 * @param {number[]} b
 */
function line([ax, ay], [bx, by]) {
  const scale = LINE_WIDTH / 2 / (Math.hypot(bx - ax, by - ay) || 1), dx = (ay - by) * scale, dy = (bx - ax) * scale;
  const [p, q, r, s] = [[ax + dx, ay + dy], [bx + dx, by + dy], [bx - dx, by - dy], [ax - dx, ay - dy]];
  return [p, q, r, p, r, s];
}

export class Zones {
  /** @type {{wash: Instances, outline: Instances}[]} */
  #drawn = [];

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.program = compile(gl, VERTEX, FRAGMENT);
  }

  /** @param {Zone[]} zones */
  set(zones) {
    for (const parts of this.#drawn) Object.values(parts).forEach((part) => part.dispose());
    this.#drawn = zones.map(({ team, points }) => {
      const edges = points.map((point, i) => [point, points[(i + 1) % points.length]]);
      return {
        wash: this.#triangles(edges.flatMap(([a, b]) => [points[0], a, b]), 0, team),
        outline: this.#triangles(edges.flatMap(([a, b]) => line(a, b)), 1, team),
      };
    });
  }

  /**
   * @param {number[][]} corners
   * @param {number} isLine
   * @param {number} team
   */
  #triangles(corners, isLine, team) {
    const vertices = new Float32Array(corners.flatMap(([x, y]) => [x, y, 0, isLine]));
    const made = new Instances(this.gl, { vertices, vectors: 1 }, 1, 1);
    made.data.set(markColour(team));
    made.upload(0, (made.count = 1));
    return made;
  }

  /** A zone may be concave. Its fan covers the inside an odd number of times, which the stencil counts. */
  draw() {
    const { gl } = this;
    gl.useProgram(this.program);
    for (let i = 0; i < this.#drawn.length; i++) {
      gl.enable(gl.STENCIL_TEST);
      gl.stencilFunc(gl.NEVER, 0, 1);
      gl.stencilOp(gl.INVERT, gl.KEEP, gl.KEEP);
      this.#drawn[i].wash.draw();
      gl.stencilFunc(gl.EQUAL, 1, 1);
      gl.stencilOp(gl.KEEP, gl.ZERO, gl.ZERO);
      this.#drawn[i].wash.draw();
      gl.disable(gl.STENCIL_TEST);
      this.#drawn[i].outline.draw();
    }
  }
}
