// A gamepad with the standard layout: two sticks and the triggers for the tank, and the rest for buttons.

const A = 0, LEFT_BUMPER = 4, RIGHT_TRIGGER = 7, START = 9, UP = 12, DOWN = 13, LEFT = 14, RIGHT = 15;
const DEAD_ZONE = 0.12;
const POLL_MS = 30;
const REACHABLE = "button:enabled, input[type=radio]";

/** A window without focus is not told when a stick is let go. */
const connected = () => (document.hasFocus() && navigator.getGamepads?.().find((pad) => pad?.connected)) || null;

class PadStick {
  angle = 0;
  /** 0 at rest, 1 at the rim. */
  reach = 0;

  /**
   * @param {number} [x]
   * @param {number} [y]
   */
  set(x = 0, y = 0) {
    this.angle = Math.atan2(y, x);
    this.reach = Math.min(Math.max(Math.hypot(x, y) - DEAD_ZONE, 0) / (1 - DEAD_ZONE), 1);
  }
}

/** @param {string} selector the elements that can be seen, within the open dialog if there is one */
function shown(selector) {
  const found = (document.querySelector("dialog[open]") ?? document).querySelectorAll(selector);
  return /** @type {HTMLElement[]} */ ([...found].filter((element) => element.getClientRects().length));
}

/** @param {number} step */
function moveFocus(step) {
  const all = shown(REACHABLE), at = all.findIndex((element) => element === document.activeElement);
  all.at(at < 0 ? Math.min(step, 0) : (at + step) % all.length)?.focus();
}

const pressPrimary = () => shown("button.primary")[0]?.click();

function pressFocused() {
  const focused = shown(REACHABLE).find((element) => element === document.activeElement);
  if (focused) focused.click();
  else pressPrimary();
}

/** @type {[number, () => void][]} */
const MENU_BUTTONS = [
  [A, pressFocused], [START, pressPrimary],
  [UP, () => moveFocus(-1)], [LEFT, () => moveFocus(-1)], [DOWN, () => moveFocus(1)], [RIGHT, () => moveFocus(1)],
];

export class Pad {
  driveStick = new PadStick();
  aimStick = new PadStick();
  fire = false;
  #isPresent = false;
  /** @type {Set<number>} */
  #held = new Set();

  constructor() {
    setInterval(() => this.#pressButtons(), POLL_MS);
  }

  /** For each frame. Asking the browser makes an array, so it is asked only while there is a pad. */
  read() {
    const pad = this.#isPresent ? connected() : null;
    this.driveStick.set(pad?.axes[0], pad?.axes[1]);
    this.aimStick.set(pad?.axes[2], pad?.axes[3]);
    this.fire = false;
    for (let button = LEFT_BUMPER; button <= RIGHT_TRIGGER; button++) this.fire ||= pad?.buttons[button]?.pressed === true;
  }

  #pressButtons() {
    const pad = connected();
    this.#isPresent = pad !== null;
    document.body.classList.toggle("has-gamepad", this.#isPresent);
    for (const [button, action] of MENU_BUTTONS) {
      if (!pad?.buttons[button]?.pressed) this.#held.delete(button);
      else if (!this.#held.has(button)) this.#held.add(button), action();
    }
  }
}
