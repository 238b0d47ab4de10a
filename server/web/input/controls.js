// Keyboard, mouse, touch and gamepad, read into one set of controls.

import { byId, pressesButton } from "../dom.js";
import { TANK } from "../kernel.js";
import { Pad } from "./gamepad.js";
import { Stick } from "./stick.js";
/** @import { Camera } from "../view/camera.js" */

/** By position, so that every keyboard layout drives alike. @type {Record<string, string>} */
const KEYS = {
  KeyW: "forward", ArrowUp: "forward", KeyS: "back", ArrowDown: "back",
  KeyA: "left", ArrowLeft: "left", KeyD: "right", ArrowRight: "right",
  KeyJ: "turretLeft", KeyQ: "turretLeft", KeyL: "turretRight", KeyE: "turretRight",
  Space: "fire", KeyK: "fire",
};
const KEY_TURRET_RATE = 2.6; // radians a second
const STICK_AT_REST = 0.15;
const REVERSE_BEYOND = 2.3; // radians between the stick and the hull

/** @param {number} angle */
const wrap = (angle) => angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));

export class Controls {
  throttle = 0;
  steer = 0;
  aim = NaN;
  fire = false;
  #isEnabled = false;

  /** @type {Set<string>} */
  #codes = new Set();
  /** @type {Set<string>} */
  #actions = new Set();
  #mouse = { x: 0, y: 0, aims: false, down: false };
  #turretOffset = 0; // from the hull, when neither mouse nor thumb aims
  #driveStick = new Stick(byId("drive-stick"));
  #aimStick = new Stick(byId("aim-stick"));
  #pad = new Pad();
  /** Keys that were down when a game ended. Until they come up, they type and press nothing. @type {Set<string>} */
  #stillHeld = new Set();
  #readAt = 0;

  /**
   * @param {HTMLElement} surface
   * @param {() => void} onPress called at once when a key or button changes
   */
  constructor(surface, onPress) {
    this.onPress = onPress;
    addEventListener("keydown", (event) => this.#key(event, true));
    addEventListener("keyup", (event) => this.#key(event, false));
    addEventListener("blur", () => this.release());
    document.addEventListener("visibilitychange", () => this.release());
    surface.addEventListener("contextmenu", (event) => event.preventDefault());
    for (const type of /** @type {const} */ (["pointerdown", "pointermove", "pointerup", "pointercancel"])) {
      surface.addEventListener(type, (event) => this.#pointer(event, surface));
    }
  }

  /** @param {boolean} isEnabled */
  setEnabled(isEnabled) {
    for (const code of this.#codes) this.#stillHeld.add(code);
    this.#isEnabled = isEnabled;
    this.release();
  }

  /** Let go of everything. A window without focus is never told that keys came up. */
  release() {
    this.#codes.clear();
    this.#actions.clear();
    this.#mouse.down = false;
    this.#driveStick.release();
    this.#aimStick.release();
    this.onPress();
  }

  /**
   * @param {KeyboardEvent} event
   * @param {boolean} down
   */
  #key(event, down) {
    if (event.key === "Meta") return this.release(); // macOS withholds key-ups while it is held
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (!this.#isEnabled && this.#stillHeld.has(event.code) && (event.repeat || !down)) event.preventDefault();
    if (!event.repeat) this.#stillHeld.delete(event.code);
    const isForPage = pressesButton(event) && !this.#codes.has(event.code);
    if (!this.#isEnabled || !(event.code in KEYS) || (down && (isShortcut || isForPage))) return;
    if (!isForPage) event.preventDefault();
    if (down) this.#codes.add(event.code);
    else this.#codes.delete(event.code);
    this.#actions = new Set([...this.#codes].map((code) => KEYS[code]));
    this.onPress();
  }

  /**
   * @param {PointerEvent} event
   * @param {HTMLElement} surface
   */
  #pointer(event, surface) {
    if (!this.#isEnabled) return;
    if (event.type === "pointerdown") surface.setPointerCapture(event.pointerId);
    if (event.pointerType === "touch") {
      const isLeft = event.clientX < innerWidth / 2;
      this.#driveStick.follow(event, isLeft);
      this.#aimStick.follow(event, !isLeft);
      this.#mouse.aims = false;
    } else {
      Object.assign(this.#mouse, { x: event.clientX, y: event.clientY, aims: true });
      this.#mouse.down = (event.buttons & 1) !== 0;
    }
    if (event.type !== "pointermove") this.onPress();
  }

  /**
   * @param {string} negative
   * @param {string} positive
   */
  #axis(negative, positive) {
    return Number(this.#actions.has(positive)) - Number(this.#actions.has(negative));
  }

  /**
   * @param {Float64Array} own the own tank, as last drawn
   * @param {Camera} camera
   * @param {number} now
   */
  read(own, camera, now) {
    this.#pad.read();
    this.throttle = this.#axis("back", "forward");
    this.steer = this.#axis("left", "right");
    this.fire = this.#actions.has("fire") || this.#mouse.down || this.#aimStick.reach > 0.6 || this.#pad.fire;
    const stick = this.#pad.driveStick.reach > STICK_AT_REST ? this.#pad.driveStick : this.#driveStick;
    if (stick.reach > STICK_AT_REST) this.#driveTowards(stick, own[TANK.heading]);
    this.#aimTurret(own, camera, Math.min(now - this.#readAt, 0.1));
    this.#readAt = now;
  }

  /**
   * @param {{angle: number, reach: number}} stick
   * @param {number} heading
   */
  #driveTowards(stick, heading) {
    const backwards = Math.abs(wrap(stick.angle - heading)) > REVERSE_BEYOND;
    const turn = wrap(stick.angle - heading + (backwards ? Math.PI : 0));
    this.steer = Math.max(-1, Math.min(1, 2.5 * turn));
    this.throttle = (backwards ? -1 : 1) * Math.min(1, 1.4 * stick.reach) * Math.max(0.2, Math.cos(turn));
  }

  /**
   * @param {Float64Array} own
   * @param {Camera} camera
   * @param {number} elapsed
   */
  #aimTurret(own, camera, elapsed) {
    const turn = this.#axis("turretLeft", "turretRight");
    const stick = this.#pad.aimStick.reach > STICK_AT_REST ? this.#pad.aimStick : this.#aimStick;
    if (turn || stick.reach > STICK_AT_REST) this.#mouse.aims = false;
    if (stick.reach > STICK_AT_REST) {
      this.aim = stick.angle;
    } else if (this.#mouse.aims) {
      this.aim = camera.bearingTo(own[TANK.x], own[TANK.y], this.#mouse.x, this.#mouse.y);
    } else {
      this.aim = own[TANK.heading] + this.#turretOffset + turn * KEY_TURRET_RATE * elapsed;
    }
    this.#turretOffset = wrap(this.aim - own[TANK.heading]);
  }
}
