// Poses the props and bodies of a render state, and the items that tanks carry.

import { FIRST_OWN_LOOK } from "../constants.js";
import { BODY, LOOK, PROP, SUMMARY, TANK } from "../kernel.js";
import { Instances } from "./gl.js";
import { markColour } from "./palette.js";
import { Pictures } from "./pictures.js";
import { BODY_RADII, propMeshes } from "./models/prop_models.js";
import { SOLID } from "./solids.js";
/** @import { RenderState } from "../kernel.js" */

const MOST_OF_A_LOOK = 128 + 128 + 129; // props, bodies, and what tanks carry
const GROW_SECONDS = 0.35;
const ITEM_RADIUS = 26; // of a picture

export class Props {
  /** x, y, angle, scale and lift of the next one. Numbers in an array are never boxed. */
  #pose = new Float64Array(5);

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.batches = propMeshes().map((mesh) => new Instances(gl, mesh, SOLID.vectors, MOST_OF_A_LOOK));
    this.pictures = new Pictures(gl, MOST_OF_A_LOOK);
  }

  /**
   * @param {RenderState} renderState
   * @param {Float32Array} eye whose last number is the time
   */
  update({ summary, props, bodies, tanks }, eye) {
    const pose = this.#pose, { batches } = this;
    for (let i = 0; i < batches.length; i++) batches[i].count = 0;
    this.pictures.begin();
    for (let at = 0; at < summary[SUMMARY.propCount] * PROP.size; at += PROP.size) {
      const look = this.#shown(props[at + PROP.look] | 0, LOOK.gem), phase = 2.5 * eye[3] + props[at + PROP.x];
      const spins = look === LOOK.gold_star || look === LOOK.silver_star || look === LOOK.gem;
      pose[0] = props[at + PROP.x];
      pose[1] = props[at + PROP.y];
      pose[2] = look <= LOOK.crate ? props[at + PROP.angle] : spins ? phase / 2 : Math.sin(phase) / 5;
      pose[3] = Math.min(props[at + PROP.ageSeconds] / GROW_SECONDS, 1);
      pose[4] = look <= LOOK.crate || look === LOOK.flag ? 0 : 13 + 4 * Math.sin(phase);
      this.#add(look, props[at + PROP.team] | 0, true);
    }
    for (let at = 0; at < summary[SUMMARY.bodyCount] * BODY.size; at += BODY.size) {
      const isUpright = bodies[at + BODY.stopsBullets] !== 0;
      const look = this.#shown(bodies[at + BODY.look] | 0, isUpright ? LOOK.ball : LOOK.mine);
      pose[0] = bodies[at + BODY.x];
      pose[1] = bodies[at + BODY.y];
      pose[2] = (pose[0] + pose[1]) / bodies[at + BODY.radius] / 2; // so that it turns as it goes
      pose[3] = bodies[at + BODY.radius] / (look < LOOK.size ? BODY_RADII[look] : ITEM_RADIUS);
      pose[4] = 0;
      this.#add(look, bodies[at + BODY.team] | 0, isUpright);
    }
    for (let at = 0; at < summary[SUMMARY.tankCount] * TANK.size; at += TANK.size) {
      const heading = tanks[at + TANK.heading], back = 22 * tanks[at + TANK.scale];
      pose[0] = tanks[at + TANK.x] - back * Math.cos(heading);
      pose[1] = tanks[at + TANK.y] - back * Math.sin(heading);
      pose[2] = heading + Math.PI;
      pose[3] = 0.8;
      pose[4] = 20 * tanks[at + TANK.scale];
      this.#add(this.#shown(tanks[at + TANK.carriedLook] | 0, LOOK.gem), tanks[at + TANK.carriedTeam] | 0, true);
    }
    for (let i = 0; i < batches.length; i++) batches[i].upload(0, batches[i].count);
  }

  /**
   * A picture that has not loaded has a model in its place, or the thing would be invisible.
   * @param {number} look
   * @param {number} standIn
   */
  #shown(look, standIn) {
    return look < FIRST_OWN_LOOK || this.pictures.has(look) ? look : standIn;
  }

  /**
   * @param {number} look
   * @param {number} team
   * @param {boolean} isUpright if it is a picture
   */
  #add(look, team, isUpright) {
    if (look >= FIRST_OWN_LOOK) {
      const { place } = this.pictures;
      place[0] = this.#pose[0];
      place[1] = this.#pose[1];
      place[2] = this.#pose[4];
      place[3] = this.#pose[3] * ITEM_RADIUS;
      this.pictures.add(look, team, isUpright);
    }
    if (look < LOOK.wall || look >= LOOK.size) return;
    const batch = this.batches[look - LOOK.wall], { data } = batch, colour = markColour(team);
    const to = batch.floats * batch.count++;
    data[to + SOLID.x] = this.#pose[0];
    data[to + SOLID.y] = this.#pose[1];
    data[to + SOLID.heading] = this.#pose[2];
    data[to + SOLID.scale] = this.#pose[3];
    data[to + SOLID.lift] = this.#pose[4];
    for (let i = 0; i < 3; i++) data[to + SOLID.red + i] = colour[i];
  }
}
