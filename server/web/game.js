// One game in the page: it joins the connection, the controls, the renderer and the panels.

import { CLOSE } from "./constants.js";
import { byId, remembered, say, seconds } from "./dom.js";
import { Chat } from "./hud/chat.js";
import { Feed } from "./hud/feed.js";
import { Hud } from "./hud/hud.js";
import { Match } from "./hud/match.js";
import { Minimap } from "./hud/minimap.js";
import { NetGraph } from "./hud/net_graph.js";
import { Pointers } from "./hud/pointers.js";
import { Result } from "./hud/result.js";
import { Roster } from "./hud/roster.js";
import { WatchBar } from "./hud/watch_bar.js";
import { Controls } from "./input/controls.js";
import { EFFECT, SUMMARY, TANK, named } from "./kernel.js";
import { Connection } from "./net/connection.js";
import { loadPicture } from "./net/pictures.js";
import { Renderer } from "./view/renderer.js";
/** @import { Kernel } from "./kernel.js" */
/** @import { Hello, Seat } from "./net/connection.js" */
/** @import { Route } from "./net/fleet.js" */
/** @import { Sound } from "./sound.js" */

const PANEL_MS = 50;

/**
 * @typedef {{name: string, seat: Seat, commands: string[]}} Bookmark What a reloaded page needs to go on.
 * @typedef {object} Listener
 * @property {(welcome: any, explanation: string) => void} onWelcome
 * @property {(hasGrown: boolean) => void} onPeople Who is in the arena may have changed.
 * @property {(problem: string, code?: number) => void} onEnd The game is no longer shown.
 */

export class Game {
  /** @type {Connection | null} */
  #connection = null;
  #roster = new Roster();
  #hud = new Hud(this.#roster);
  #feed = new Feed(this.#roster);
  #chat = new Chat(this.#roster, {
    send: (text, team) => this.#connection?.sendText({ type: "chat", text, team }) ?? false,
    onTyping: () => this.controls.release(),
  });
  #minimap = new Minimap();
  #match = new Match((choice) => this.#connection?.choose(choice));
  #watchBar = new WatchBar((command) => this.#connection?.choose(command));
  /** A spectator's, from before a reload. @type {string[]} */
  #keptCommands = [];
  #tanks = 0;
  #frameMs = 0;
  #frames = 0;
  result = new Result(this.#roster);
  netGraph = new NetGraph();
  /** The welcome message of the game that is shown. @type {any} */
  welcome = null;
  /** The URL of its server. */
  server = "";
  /** How many people are in it. A last result stops the count. */
  people = 0;

  /**
   * @param {Kernel} kernel
   * @param {Sound} sound
   * @param {Listener} listener
   */
  constructor(kernel, sound, listener) {
    const canvas = byId("game", HTMLCanvasElement);
    this.kernel = kernel;
    this.sound = sound;
    this.listener = listener;
    this.renderer = new Renderer(canvas, this.#roster, (text) => say(byId("status"), text));
    this.pointers = new Pointers(this.renderer.camera);
    this.controls = new Controls(canvas, () => this.#sendControls(seconds()));
    setInterval(() => this.#updatePanels(), PANEL_MS);
    requestAnimationFrame(this.#frame);
  }

  get isPlaying() {
    return this.#connection?.isLive === true && this.kernel.renderState.summary[SUMMARY.playing] === 1;
  }

  /** Whether there is anyone to play against, and no result yet. */
  get isContested() {
    return this.#connection !== null && this.#roster.tankCount > 1 && !this.result.isLast;
  }

  /** @returns {Bookmark | null} */
  get bookmark() {
    if (!this.#connection?.seat || this.result.isLast) return null;
    return { name: this.#connection.hello.name, seat: this.#connection.seat, commands: this.#watchBar.bookmark };
  }

  /**
   * Leave any game that is being played, and join another.
   * @param {Hello} hello
   * @param {Route} route
   * @param {Bookmark} [bookmark]
   */
  join(hello, route, bookmark) {
    this.#connection?.close(CLOSE.NORMAL);
    this.welcome = null;
    this.#keptCommands = bookmark?.commands ?? [];
    this.result.hide();
    this.#chat.disable();
    this.#watchBar.hide();
    this.#connection = new Connection(this.kernel, hello, route, {
      onMap: (map) => {
        this.renderer.setMap(map);
        this.#minimap.setMap(map);
      },
      onWelcome: (welcome, explanation) => {
        this.listener.onWelcome(welcome, explanation);
        this.listener.onPeople(false);
      },
      onMessage: (message) => this.#onMessage(message),
      onStatus: (text) => say(byId("status"), text),
      isGameOver: () => this.result.isLast,
      onEnd: (problem, code) => (this.result.isLast ? this.#disconnect() : this.#end(problem, code)),
    }, bookmark?.seat);
    this.controls.setEnabled(!hello.spectate);
    document.body.classList.toggle("watching", hello.spectate);
    document.body.classList.add("joining");
    this.#updatePanels();
    byId("hud").hidden = false;
  }

  /** From now on, come back after a drop to this arena. @param {string} arena */
  stayIn(arena) {
    if (this.#connection) this.#connection.hello.arena = arena || undefined;
  }

  /** @param {{keepsTank: boolean}} options whether the server is to keep it for a while */
  leave({ keepsTank }) {
    this.#connection?.close(keepsTank ? CLOSE.TIMED_OUT : CLOSE.NORMAL);
    this.#end("");
  }

  /** What the net graph shows, the predicted pose, and the other tanks as they are drawn. */
  stats() {
    const { summary, tanks } = this.kernel.renderState;
    const [own, ...others] = Array.from({ length: summary[SUMMARY.tankCount] }, (_, row) => {
      const tank = named(TANK, tanks, row);
      return { ...tank, name: this.#roster.nameOf(tank.id) };
    });
    const timing = { frameMs: this.#frameMs, frames: this.#frames };
    const state = { playing: this.isPlaying, arena: this.welcome?.arena ?? null, hasSound: this.sound.isOn };
    return { ...named(SUMMARY, summary, 0), ...own, ...timing, tanks: others, ...state };
  }

  /** @param {any} message */
  #onMessage(message) {
    if (message.type === "welcome") this.#takeWelcome(message);
    this.#roster.update(message);
    if (message.type === "playback") this.kernel.setPace(message.speed);
    if (message.type === "following") say(byId("status"), message.tank === null ? "There is nobody to watch yet." : "");
    if (message.zones) this.renderer.setZones(message.zones);
    if (!this.result.isLast) this.#countPeople(message.type === "welcome");
    const panels = [this.#hud, this.#feed, this.#chat, this.#match, this.result, this.#minimap, this.pointers, this.#watchBar];
    for (const panel of panels) panel.onMessage(message);
    if (message.type === "result" && this.result.isLast) this.controls.setEnabled(false);
  }

  /** @param {any} welcome */
  #takeWelcome(welcome) {
    this.welcome = welcome;
    this.server = this.#connection?.seat?.server ?? "";
    remembered("token", welcome.token);
    remembered("player", welcome.player);
    this.renderer.camera.setView(welcome.view[0], welcome.view[1]);
    this.renderer.setPictures(welcome.looks.map((/** @type {string[]} */ [, path]) => loadPicture(this.server + path)));
    this.kernel.setPace(welcome.spectating ? 1 : 0);
    for (const command of [...this.#keptCommands.splice(0), ...this.#watchBar.bookmark]) this.#connection?.choose(command);
  }

  /** @param {boolean} isFirst */
  #countPeople(isFirst) {
    const { people } = this, before = this.#tanks;
    this.people = this.#roster.people.size;
    this.#tanks = this.#roster.tankCount;
    if (!isFirst && (this.people !== people || this.#tanks !== before)) this.listener.onPeople(this.people > people || this.#tanks > before);
  }

  #disconnect() {
    this.#connection = null;
    this.controls.setEnabled(false);
    this.#chat.end();
    this.#watchBar.hide();
    say(byId("status"), "");
  }

  /**
   * @param {string} problem
   * @param {number} [code] the server's, if it ended the game
   */
  #end(problem, code) {
    this.#disconnect();
    this.#chat.disable();
    this.welcome = null;
    byId("hud").hidden = true;
    this.listener.onEnd(problem, code);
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
    const now = seconds();
    if (!this.#connection?.isLive) return this.#drawStill(now);
    this.#sendControls(now);
    this.kernel.draw(now);
    if (!this.isPlaying) return;
    this.renderer.draw(this.kernel.renderState, now);
    this.#playSounds();
    this.#frameMs += (1000 * (seconds() - now) - this.#frameMs) / Math.min(++this.#frames, 30);
  };

  /** The last frame again, while reconnecting or behind a last result. @param {number} now */
  #drawStill(now) {
    const { renderState } = this.kernel;
    renderState.summary[SUMMARY.effectCount] = 0;
    if (this.welcome && renderState.summary[SUMMARY.playing]) this.renderer.draw(renderState, now);
  }

  #playSounds() {
    const { summary, effects } = this.kernel.renderState, { camera } = this.renderer;
    for (let at = 0; at < summary[SUMMARY.effectCount] * EFFECT.size; at += EFFECT.size) {
      const dx = effects[at + EFFECT.x] - camera.x, dy = effects[at + EFFECT.y] - camera.y;
      this.sound.play(effects[at + EFFECT.kind], dx, dy);
    }
  }

  #updatePanels() {
    const { classList } = document.body, { renderState } = this.kernel;
    classList.toggle("waiting", !this.isPlaying);
    classList.toggle("over", this.result.isLast);
    this.result.update();
    if (!this.isPlaying || document.hidden) return;
    classList.remove("joining");
    this.#hud.update(renderState);
    this.#chat.setTeam(renderState.tanks[TANK.team]);
    this.#match.update();
    this.#minimap.update(renderState);
    this.pointers.update(renderState);
    this.netGraph.update(renderState.summary, this.#frameMs);
  }
}
