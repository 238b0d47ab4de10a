// Owns the canvas: its size, its camera, and a new scene whenever the context has been lost.

import { SUMMARY, TANK } from "../kernel.js";
import { Camera } from "./camera.js";
import { Scene } from "./scene.js";
/** @import { GameMap, RenderState } from "../kernel.js" */
/** @import { Roster } from "../hud/roster.js" */
/** @import { Zone } from "./zones.js" */

const MOST_PIXELS = 3840 * 2160;

export class Renderer {
  camera = new Camera();
  /** @type {Scene | null} */
  #scene = null;
  /** @type {GameMap | null} */
  #map = null;
  /** @type {Zone[]} */
  #zones = [];
  /** @type {Promise<HTMLImageElement>[]} */
  #pictures = [];

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Roster} roster
   * @param {(text: string) => void} onStatus
   */
  constructor(canvas, roster, onStatus) {
    const gl = canvas.getContext("webgl2", { alpha: false, stencil: true, powerPreference: "high-performance" });
    if (!gl) throw new Error("This game needs WebGL2, which this browser lacks or has turned off.");
    this.#scene = new Scene(gl, roster);
    canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault(); // which asks the browser to restore it
      this.#scene = null;
      onStatus("The graphics were reset. If the game does not come back, reload the page.");
    });
    canvas.addEventListener("webglcontextrestored", () => {
      this.#scene = new Scene(gl, roster);
      if (this.#map) this.#scene.setMap(this.#map);
      this.#scene.zones.set(this.#zones);
      this.setPictures(this.#pictures);
      onStatus("");
    });
    new ResizeObserver(() => this.#fit(canvas)).observe(canvas);
  }

  /** @param {HTMLCanvasElement} canvas */
  #fit(canvas) {
    const width = Math.max(canvas.clientWidth, 1), height = Math.max(canvas.clientHeight, 1);
    const density = Math.min(devicePixelRatio, 2, Math.sqrt(MOST_PIXELS / (width * height)));
    canvas.width = Math.round(width * density);
    canvas.height = Math.round(height * density);
    this.camera.resize(width, height);
  }

  /** @param {GameMap} map */
  setMap(map) {
    this.#map = map;
    this.#scene?.setMap(map);
  }

  /** Each shows once it has loaded. One that fails keeps its stand-in. @param {Promise<HTMLImageElement>[]} loading */
  setPictures(loading) {
    this.#pictures = loading;
    this.#scene?.props.pictures.reset(loading.length);
    loading.forEach((picture, layer) => picture
      .then((image) => loading === this.#pictures && this.#scene?.props.pictures.set(layer, image))
      .catch((error) => console.warn(`The mode's picture number ${layer + 1} cannot be shown.`, error)));
  }

  /** @param {Zone[]} zones */
  setZones(zones) {
    this.#zones = zones;
    this.#scene?.zones.set(zones);
  }

  /**
   * @param {RenderState} renderState
   * @param {number} now
   */
  draw(renderState, now) {
    const at = renderState.summary[SUMMARY.followed] * TANK.size;
    this.camera.x = renderState.tanks[at + TANK.x];
    this.camera.y = renderState.tanks[at + TANK.y];
    this.#scene?.draw(renderState, this.camera, now);
  }
}
