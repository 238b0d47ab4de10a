// One game in the page: it joins the connection, the controls, the renderer and the panels.

import { Connection, seconds } from "./connection.js";
import { Controls } from "./controls.js";
import { byId, remembered, say } from "./dom.js";
import { Hud } from "./hud/hud.js";
import { EFFECT, SUMMARY, TANK, named } from "./kernel.js";
import { Match } from "./hud/match.js";
import { Minimap } from "./hud/minimap.js";
import { NetGraph } from "./hud/net_graph.js";
import { Roster } from "./hud/roster.js";
import { Renderer } from "./view/renderer.js";
import { WatchBar } from "./hud/watch_bar.js";
/** @import { Hello } from "./connection.js" */
/** @import { Kernel } from "./kernel.js" */
/** @import { Sound } from "./sound.js" */

const PANEL_MS = 50;

export class Game {
  /** @type {Connection | null} */
  #connection = null;
  #roster = new Roster();
  #hud = new Hud(this.#roster);
  #minimap = new Minimap();
  match = new Match(this.#roster, (choice) => this.#connection?.choose(choice));
  #watchBar = new WatchBar((command) => this.#connection?.choose(command));
  #frameMs = 0;
  #frames = 0;
  netGraph = new NetGraph();
  /** The welcome message of the game that is being played. @type {any} */
  welcome = null;

  /**
   * @param {Kernel} kernel
   * @param {Sound} sound
   * @param {(reason: string) => void} onEnd
   */
  constructor(kernel, sound, onEnd) {
    const canvas = byId("game", HTMLCanvasElement);
    this.kernel = kernel;
    this.sound = sound;
    this.onEnd = onEnd;
    this.renderer = new Renderer(canvas, this.#roster, (text) => say(byId("status"), text));
    this.controls = new Controls(canvas, () => this.#sendControls(seconds()));
    setInterval(() => this.#updatePanels(), PANEL_MS);
    requestAnimationFrame(this.#frame);
  }

  get isPlaying() {
    return this.#connection?.isLive === true && this.kernel.renderState.summary[SUMMARY.playing] === 1;
  }

  /** @param {Hello} hello */
  join(hello) {
    this.#connection = new Connection(this.kernel, { ...hello, token: remembered("token") ?? undefined }, {
      onMap: (map) => {
        this.renderer.setMap(map);
        this.#minimap.setMap(map);
      },
      onMessage: (message) => this.#onMessage(message),
      onStatus: (text) => say(byId("status"), text),
      onEnd: (reason) => this.#end(reason),
    });
    this.controls.enabled = !hello.spectate;
  }

  get isConnected() {
    return this.#connection !== null;
  }

  leave() {
    this.#connection?.end("");
  }

  /** What the net graph shows, the predicted pose, and the other tanks as they are drawn. */
  stats() {
    const { summary, tanks } = this.kernel.renderState;
    const [own, ...others] = Array.from({ length: summary[SUMMARY.tankCount] }, (_, row) => {
      const tank = named(TANK, tanks, row);
      return { ...tank, name: this.#roster.nameOf(tank.id) };
    });
    const timing = { frameMs: this.#frameMs, frames: this.#frames };
    return { ...named(SUMMARY, summary, 0), ...own, ...timing, tanks: others, playing: this.isPlaying };
  }

  /** @param {any} message */
  #onMessage(message) {
    if (message.type === "welcome") {
      this.welcome = message;
      remembered("token", message.token);
      this.renderer.camera.setView(message.view[0], message.view[1]);
      this.kernel.setPace(message.spectating ? 1 : 0);
    }
    this.#roster.update(message);
    if (message.type === "playback") this.kernel.setPace(message.speed);
    if (message.type === "following") {
      this.#roster.ownId = message.tank;
      say(byId("status"), message.tank === null ? "There is nobody to watch yet." : "");
    }
    if (message.zones) this.renderer.setZones(message.zones);
    for (const panel of [this.#hud, this.match, this.#minimap, this.#watchBar]) panel.onMessage(message);
  }

  /** @param {string} reason */
  #end(reason) {
    this.#connection = null;
    this.controls.enabled = false;
    this.controls.release();
    byId("hud").hidden = true;
    this.#watchBar.hide();
    say(byId("status"), "");
    this.onEnd(reason);
  }

  /** @param {number} now */
  #sendControls(now) {
    if (!this.isPlaying || this.kernel.pace) return;
    this.controls.read(this.kernel.renderState.tanks, this.renderer.camera, now);
    this.kernel.setControls(this.controls);
    this.#connection?.pump(now);
  }

  /** The draw loop. It makes no objects, but for sounds and new names, so that collections are rare. */
  #frame = () => {
    requestAnimationFrame(this.#frame);
    if (!this.#connection?.isLive) return;
    const now = seconds();
    this.#sendControls(now);
    this.kernel.draw(now);
    if (!this.isPlaying) return;
    this.renderer.draw(this.kernel.renderState, now);
    this.#playSounds();
    this.#frameMs += (1000 * (seconds() - now) - this.#frameMs) / Math.min(++this.#frames, 30);
  };

  #playSounds() {
    const { summary, tanks, effects } = this.kernel.renderState;
    for (let at = 0; at < summary[SUMMARY.effectCount] * EFFECT.size; at += EFFECT.size) {
      const dx = effects[at + EFFECT.x] - tanks[TANK.x], dy = effects[at + EFFECT.y] - tanks[TANK.y];
      this.sound.play(effects[at + EFFECT.kind], dx, dy);
    }
  }

  #updatePanels() {
    if (!this.isPlaying || document.hidden) return;
    byId("hud").hidden = false;
    this.#hud.update(this.kernel.renderState);
    this.match.update();
    this.#minimap.update(this.kernel.renderState);
    this.netGraph.update(this.kernel.renderState.summary, this.#frameMs);
  }
}
