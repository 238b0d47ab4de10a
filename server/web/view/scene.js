// Everything that lives in one WebGL context, and the order in which a frame draws it.

import { Effects } from "./effects.js";
import { FRAME_FLOATS, Instances } from "./gl.js";
import { Ground } from "./ground.js";
import { Labels } from "./labels.js";
import { wallMesh } from "./models/models.js";
import { Props } from "./props.js";
import { SOLID, Solids } from "./solids.js";
import { Tanks } from "./tanks.js";
import { Zones } from "./zones.js";
/** @import { GameMap, RenderState } from "../kernel.js" */
/** @import { Roster } from "../hud/roster.js" */
/** @import { Camera } from "./camera.js" */

const SHADOW_MARGIN = 60;

export class Scene {
  /** The shaders' Frame block. */
  #frame = new Float32Array(FRAME_FLOATS);
  #eye = this.#frame.subarray(0, 4);
  #screen = this.#frame.subarray(4, 8);
  #area = this.#frame.subarray(8, 12);
  #startSeconds = performance.now() / 1000;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {Roster} roster
   */
  constructor(gl, roster) {
    this.gl = gl;
    gl.bindBufferBase(gl.UNIFORM_BUFFER, 0, gl.createBuffer());
    gl.bufferData(gl.UNIFORM_BUFFER, this.#frame, gl.DYNAMIC_DRAW);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    this.solids = new Solids(gl);
    this.ground = new Ground(gl);
    this.effects = new Effects(gl);
    this.tanks = new Tanks(gl, this.effects);
    this.props = new Props(gl);
    this.zones = new Zones(gl);
    this.labels = new Labels(gl, roster);
    /** @type {Instances | null} */
    this.walls = null;
    this.batches = [this.tanks.instances, ...this.props.batches];
  }

  /** @param {GameMap} map */
  setMap(map) {
    this.walls?.dispose();
    const walls = new Instances(this.gl, wallMesh(map), SOLID.vectors, 1);
    walls.data[SOLID.scale] = walls.count = 1;
    walls.upload(0, 1);
    this.batches = [...this.batches.filter((batch) => batch !== this.walls), walls];
    this.walls = walls;
    this.#frame.set([map.left, map.top, map.right, map.bottom], 12);
    this.effects.marks.clear();
  }

  /**
   * @param {Camera} camera
   * @param {number} now
   */
  #aim(camera, now) {
    this.#eye[0] = this.#area[0] = camera.x;
    this.#eye[1] = camera.y + camera.setBack;
    this.#eye[2] = camera.height;
    this.#eye[3] = now - this.#startSeconds;
    this.#screen[0] = camera.windowWidth;
    this.#screen[1] = camera.windowHeight;
    this.#area[1] = camera.y;
    this.#area[2] = camera.viewWidth / 2 + SHADOW_MARGIN;
    this.#area[3] = camera.viewHeight / 2 + SHADOW_MARGIN;
    Solids.align(this.#area);
    this.gl.bufferSubData(this.gl.UNIFORM_BUFFER, 0, this.#frame);
  }

  /**
   * @param {RenderState} renderState
   * @param {Camera} camera
   * @param {number} now
   */
  draw(renderState, camera, now) {
    const { gl, effects } = this;
    this.#aim(camera, now);
    effects.begin(renderState, this.#eye);
    this.tanks.update(renderState, this.#eye);
    this.props.update(renderState, this.#eye);

    gl.enable(gl.DEPTH_TEST);
    gl.depthMask(true);
    gl.disable(gl.BLEND);
    this.solids.castShadows(this.batches);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
    this.solids.draw(this.batches);

    gl.depthMask(false);
    this.ground.draw();
    gl.enable(gl.BLEND);
    this.zones.draw(renderState);
    effects.drawOnGround();
    this.props.pictures.draw();
    gl.disable(gl.DEPTH_TEST);
    effects.drawInAir();
    this.labels.draw(renderState);
  }
}
