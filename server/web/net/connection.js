// A player's connection: it joins, moves bytes to and from the kernel, and comes back after a drop.

import {
  CLOSE, FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS, PROTOCOL_VERSION, RECONNECT_SECONDS, RETRIED, SILENCE_SECONDS,
} from "../constants.js";
import { seconds } from "../dom.js";
import { explainEnd, explainReturn, explainWait } from "./explanations.js";
import { fetchFrom, isAlone, isReachable, listServers, remember, serversToTry } from "./fleet.js";
import { Sockets } from "./sockets.js";
/** @import { GameMap, Kernel } from "../kernel.js" */
/** @import { Route } from "./fleet.js" */

const MOST_EARLY_SNAPSHOTS = 2000;
const LISTING_SECONDS = 120; // between two looks at the fleet, during a game

/**
 * @typedef {object} Hello
 * @property {string} name
 * @property {string} mode
 * @property {string} [arena]
 * @property {boolean} [switch]
 * @property {boolean} spectate
 * @property {string} [token]
 * @property {string} [password]
 *
 * @typedef {{server: string, run: string, arena: string, isPublic: boolean, resume?: string, resumeSeconds: number}} Seat
 *   What a welcome gave. A spectator's has no `resume`.
 * @typedef {{seat: Seat, code: number, reason: string, at: number, isReload?: boolean}} Loss
 *
 * @typedef {object} Listener
 * @property {(map: GameMap) => void} onMap
 * @property {(welcome: any, explanation: string) => void} onWelcome With what was lost on the way, if anything.
 * @property {(message: any) => void} onMessage Each text message, the welcome first.
 * @property {(text: string) => void} onStatus What is happening; empty while all is well.
 * @property {() => boolean} isGameOver Whether there is nothing left to come back to.
 * @property {(problem: string, code?: number) => void} onEnd The connection is over, and will not be retried.
 */

export class Connection {
  /** @type {Sockets | null} */
  #sockets = null;
  #server = "";
  /** Its server has the tank, and is tried first after a drop. @type {Seat | null} */
  seat = null;
  /** How the seat was lost, until there is another. @type {Loss | null} */
  #loss = null;
  /** The servers still to try in this pass over the fleet, once it has been asked. @type {string[] | null} */
  #untried = null;
  #isRedirected = false;
  #isWelcomed = false;
  #isOver = false;
  #mapPath = "";
  #hasMap = false;
  /** Snapshots that came while the map was loading. @type {Uint8Array[]} */
  #early = [];
  #failures = 0;
  #giveUpAt = 0;
  #silentSeconds = 0;
  #retryTimer = 0;
  #listingTimer = setInterval(listServers, 1000 * LISTING_SECONDS);
  // Counting timer calls, not time, means that a frozen tab does not look like a dead server.
  #watchTimer = setInterval(() => this.#watch(), 1000);

  /**
   * @param {Kernel} kernel
   * @param {Hello} hello
   * @param {Route} route
   * @param {Listener} listener
   * @param {Seat} [seat] that this tab had before it was reloaded
   */
  constructor(kernel, hello, route, listener, seat) {
    this.kernel = kernel;
    this.hello = hello;
    this.route = route;
    this.listener = listener;
    if (seat) {
      this.seat = seat;
      this.#loss = { seat, code: CLOSE.DROPPED, reason: "", at: Date.now(), isReload: true };
      this.#giveUpAt = Infinity;
    }
    listener.onStatus("Connecting…");
    this.#startPass();
  }

  /** Whether the kernel's render state is of a live game. */
  get isLive() {
    return this.#hasMap && this.#sockets !== null;
  }

  /** Send the controls, if they are due. @param {number} now */
  pump(now) {
    if (this.#hasMap) this.#sockets?.sendInputs(now);
  }

  /** Press one of the mode's buttons. @param {string} choice */
  choose(choice) {
    this.sendText({ type: "choice", choice });
  }

  /** Returns whether there was a game to send it to. @param {object} message */
  sendText(message) {
    if (!this.#isWelcomed || !this.#sockets) return false;
    this.#sockets.sendText(message);
    return true;
  }

  /** Hang up. The server keeps the tank for a while unless the code is NORMAL. @param {number} code */
  close(code) {
    this.#isOver = true;
    clearInterval(this.#watchTimer);
    clearInterval(this.#listingTimer);
    clearTimeout(this.#retryTimer);
    this.#abandon(code);
  }

  /**
   * @param {string} problem
   * @param {number} [code]
   */
  #end(problem, code) {
    this.close(CLOSE.NORMAL);
    this.listener.onEnd(problem, code);
  }

  #startPass() {
    this.#untried = null;
    this.#isRedirected = false;
    if (this.seat) this.#open(this.seat.server);
    else this.#moveOn(CLOSE.DROPPED, "");
  }

  /**
   * Try the next server. The last one's code and reason decide what happens if there is none.
   * @param {number} code
   * @param {string} reason
   */
  async #moveOn(code, reason) {
    // A lone server that does not answer cannot be asked for another. One that is leaving can.
    if (this.seat && isAlone() && code !== CLOSE.GOING_AWAY) return this.#retryLater(code, reason);
    this.#untried ??= (await serversToTry(this.hello, this.route)).filter((url) => url !== this.seat?.server);
    if (this.#isOver) return;
    const next = this.#untried.shift();
    if (next) this.#open(next);
    else this.#retryLater(code, reason);
  }

  /** @param {string} server */
  #open(server) {
    this.#server = server;
    this.#isWelcomed = false;
    this.#sockets = new Sockets(this.kernel, server, {
      hello: () => ({ ...this.hello, resume: this.seat?.resume }),
      onMessage: (data) => this.#receive(data),
      onCopyDue: () => this.pump(seconds()),
      // A page that is busy loading can be too late with its hello.
      onLost: (code, reason) => this.#lost(reason.startsWith("no hello") ? CLOSE.TIMED_OUT : code, reason),
    });
    this.#hasMap = false;
    this.#silentSeconds = 0;
  }

  /** @param {number} code */
  #abandon(code) {
    this.#sockets?.close(code);
    this.#sockets = null;
  }

  /** @param {string | Uint8Array} data */
  #receive(data) {
    if (this.#silentSeconds > 1 && this.#hasMap) this.listener.onStatus("");
    this.#silentSeconds = 0;
    if (typeof data === "string") {
      const message = JSON.parse(data);
      if (message.type === "welcome") this.#welcome(message);
      else this.listener.onMessage(message);
    } else if (!this.#hasMap) {
      if (this.#early.push(data) > MOST_EARLY_SNAPSHOTS) this.#lost(CLOSE.TIMED_OUT, "the map is slow to load");
    } else if (this.kernel.receive(data, seconds())) {
      this.pump(seconds()); // a hidden tab draws no frames, so this is all that it sends by
    } else {
      this.#end(explainEnd(CLOSE.PROTOCOL_ERROR, ""));
    }
  }

  /** Another comes whenever a round is on another map. @param {any} welcome */
  async #welcome(welcome) {
    const { protocol, map, mode, token, run, arena, resume, resume_seconds: resumeSeconds } = welcome;
    if (protocol !== PROTOCOL_VERSION) return this.#end("The server has been updated. Reload the page.");
    const sockets = this.#sockets, loss = this.#loss;
    this.#early = [];
    const early = this.#early;
    const isCurrent = () => sockets === this.#sockets && early === this.#early;
    this.#hasMap = false;
    this.hello = { ...this.hello, mode, token, switch: undefined };
    this.route = { server: this.#server };
    this.seat = { server: this.#server, run, arena, isPublic: welcome.public, resume, resumeSeconds };
    this.#loss = null;
    this.#isWelcomed = true;
    remember(this.#server);
    this.#failures = 0;
    this.#giveUpAt = Infinity;
    this.listener.onMessage(welcome);
    this.listener.onWelcome(welcome, loss && !welcome.resumed ? explainReturn(loss, this.seat) : "");
    if (loss) listServers();
    try {
      if (map !== this.#mapPath) {
        const packed = await (await fetchFrom(this.#server + map)).arrayBuffer();
        if (!isCurrent()) return;
        this.listener.onMap(this.kernel.setMap(new Uint8Array(packed)));
        this.#mapPath = map;
      }
      this.kernel.start();
      this.#hasMap = true;
      this.listener.onStatus("");
      for (const snapshot of this.#early.splice(0)) this.#receive(snapshot);
    } catch {
      if (isCurrent()) this.#end("The map could not be loaded. Try again.");
    }
  }

  #watch() {
    if (!this.#sockets) return;
    this.#silentSeconds += 1;
    if (this.#silentSeconds > SILENCE_SECONDS) this.#lost(CLOSE.TIMED_OUT, "the server does not answer");
    else if (this.#silentSeconds > 1 && this.#hasMap) this.listener.onStatus("Waiting for the server…");
  }

  /**
   * @param {number} code
   * @param {string} reason
   */
  #lost(code, reason) {
    this.#abandon(CLOSE.TIMED_OUT);
    if (this.listener.isGameOver()) return this.#end("");
    if (this.#isWelcomed && this.seat) {
      this.#loss = { seat: this.seat, code, reason, at: Date.now() - 1000 * this.#silentSeconds };
    }
    const mayMoveOn = !this.#isWelcomed && !this.#isRedirected; // only the arena's own server will do
    this.#isWelcomed = false;
    if (code === CLOSE.ELSEWHERE && !isReachable(reason)) {
      this.#end(explainEnd(code, ""));
    } else if (mayMoveOn && code === CLOSE.ELSEWHERE) {
      this.#isRedirected = true;
      this.#giveUpAt ||= seconds() + RECONNECT_SECONDS; // if it has just died, another takes over
      this.#open(reason);
    } else if (mayMoveOn && (RETRIED.includes(code) || code === CLOSE.TRY_LATER)) {
      this.#moveOn(code, reason);
    } else {
      this.#retryLater(code, reason);
    }
  }

  /**
   * @param {number} code
   * @param {string} reason
   */
  #retryLater(code, reason) {
    this.#giveUpAt = Math.min(this.#giveUpAt, seconds() + RECONNECT_SECONDS);
    if (!RETRIED.includes(code) || seconds() > this.#giveUpAt) return this.#end(explainEnd(code, reason), code);
    const backoffSeconds = Math.min(FIRST_RETRY_SECONDS * 2 ** this.#failures++, LONGEST_RETRY_SECONDS);
    const delayMs = 1000 * backoffSeconds * (0.5 + Math.random() / 2);
    this.listener.onStatus(explainWait(code));
    this.#retryTimer = setTimeout(() => this.#startPass(), delayMs);
  }
}
