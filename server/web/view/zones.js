// A mode's zones: a striped wash on the ground, inside a painted line.

import { SUMMARY } from "../kernel.js";
import { Instances, compile } from "./gl.js";
import { markColour } from "./palette.js";
/** @import { RenderState } from "../kernel.js" */

/**
 * @typedef {{to: number[][], tick: number, ticks: number}} Move From `points`, at that tick of the world.
 * @typedef {{name: string, team: number, points: number[][], move?: Move}} Zone
 */

const LINE_WIDTH = 7;
const FULL_WASH_WIDTH = 900; // a wider zone is fainter, or it would tint the whole window

const VERTEX = `
layout(location = 0) in vec4 corner; // where its move starts and ends
layout(location = 1) in vec4 edge; // the way along the line there, at the start and at the end
layout(location = 2) in vec4 side; // of the line, 1 or -1; or 0 for the wash. Then the zone's width at both ends
layout(location = 3) in vec4 paint; // and how far the move has got
out vec3 at;
out vec4 tint; // and the strength of the wash
void main() {
  vec2 along = mix(edge.xy, edge.zw, paint.w);
  vec2 across = vec2(-along.y, along.x) / max(length(along), 0.001) * side.x * ${(LINE_WIDTH / 2).toFixed(1)};
  at = vec3(mix(corner.xy, corner.zw, paint.w) + across, abs(side.x));
  tint = vec4(paint.rgb, clamp(pow(${FULL_WASH_WIDTH}.0 / mix(side.y, side.z, paint.w), 2.0), 0.15, 1.0));
  gl_Position = project(vec3(at.xy, 0.3));
}`;

const FRAGMENT = `
in vec3 at;
in vec4 tint;
void main() {
  float stripe = smoothstep(0.22, 0.28, abs(fract((at.x + at.y - 20.0 * eye.w) / 56.0) - 0.5));
  colour = vec4(tint.rgb, 1) * max((0.16 + 0.1 * stripe) * tint.a, 0.85 * at.z);
}`;

/**
 * How far a zone's move has got, from 0 to 1.
 * @param {Zone} zone
 * @param {number} tick
 */
function progress({ move }, tick) {
  if (!move) return 0;
  const elapsed = ((Math.floor(tick) - move.tick) | 0) + (tick - Math.floor(tick)); // ticks wrap at 32 bits
  return Math.min(Math.max(elapsed / move.ticks, 0), 1);
}

/**
 * The zones as they are at a tick of the world, such as a render state's `summary[SUMMARY.tick]`.
 * @param {Zone[]} zones from the server's latest message
 * @param {number} tick
 * @returns {Zone[]} in which one that does not move is the same object as before
 */
export function zonesAt(zones, tick) {
  return zones.map((zone) => {
    const { name, team, points, move } = zone, share = progress(zone, tick);
    if (!move) return zone;
    return { name, team, points: points.map((point, i) => point.map((from, axis) => from + (move.to[i][axis] - from) * share)) };
  });
}

/** The shorter side of the box around some points. @param {number[][]} points */
function widthOf(points) {
  const spans = [0, 1].map((axis) => points.map((point) => point[axis])).map((all) => Math.max(...all) - Math.min(...all));
  return Math.max(Math.min(...spans), 1);
}

export class Zones {
  /** @type {{zone: Zone, wash: Instances, outline: Instances}[]} */
  #drawn = [];

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.gl = gl;
    this.program = compile(gl, VERTEX, FRAGMENT);
  }

  /** @param {Zone[]} zones */
  set(zones) {
    for (const { wash, outline } of this.#drawn) [wash, outline].forEach((part) => part.dispose());
    this.#drawn = zones.map((zone) => {
      const corners = zone.points.map((point, i) => [...point, ...(zone.move?.to[i] ?? point)]);
      const widths = [zone.points, zone.move?.to ?? zone.points].map(widthOf);
      const edges = corners.map((a, i) => {
        const b = corners[(i + 1) % corners.length], along = b.map((value, part) => value - a[part]);
        /** @type {(corner: number[], side: number) => number[]} */
        const vertex = (corner, side) => [...corner, ...along, side, ...widths, 0];
        return {
          wash: [vertex(corners[0], 0), vertex(a, 0), vertex(b, 0)],
          line: [vertex(a, 1), vertex(b, 1), vertex(b, -1), vertex(a, 1), vertex(b, -1), vertex(a, -1)],
        };
      });
      return {
        zone,
        wash: this.#triangles(edges.flatMap(({ wash }) => wash), zone.team),
        outline: this.#triangles(edges.flatMap(({ line }) => line), zone.team),
      };
    });
  }

  /**
   * @param {number[][]} vertices
   * @param {number} team
   */
  #triangles(vertices, team) {
    const made = new Instances(this.gl, { vertices: new Float32Array(vertices.flat()), vectors: 3 }, 1, 1);
    made.data.set(markColour(team));
    made.upload(0, (made.count = 1));
    return made;
  }

  /**
   * A zone may be concave. Its fan covers the inside an odd number of times, which the stencil counts.
   * @param {RenderState} renderState
   */
  draw({ summary }) {
    const { gl } = this;
    gl.useProgram(this.program);
    for (let i = 0; i < this.#drawn.length; i++) {
      const { zone, wash, outline } = this.#drawn[i];
      if (zone.move) {
        wash.data[3] = outline.data[3] = progress(zone, summary[SUMMARY.tick]);
        wash.upload(0, 1);
        outline.upload(0, 1);
      }
      gl.enable(gl.STENCIL_TEST);
      gl.stencilFunc(gl.NEVER, 0, 1);
      gl.stencilOp(gl.INVERT, gl.KEEP, gl.KEEP);
      wash.draw();
      gl.stencilFunc(gl.EQUAL, 1, 1);
      gl.stencilOp(gl.KEEP, gl.ZERO, gl.ZERO);
      wash.draw();
      gl.disable(gl.STENCIL_TEST);
      outline.draw();
    }
  }
}
