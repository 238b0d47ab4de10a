// A thumb stick that appears wherever the thumb lands.

const RADIUS = 48; // pixels

export class Stick {
  angle = 0;
  /** 0 at rest, 1 at the rim. */
  reach = 0;
  /** @type {{id: number, x: number, y: number} | null} */
  #touch = null;

  /** @param {HTMLElement} ring */
  constructor(ring) {
    this.ring = ring;
    this.knob = /** @type {HTMLElement} */ (ring.firstElementChild);
  }

  /**
   * @param {PointerEvent} event
   * @param {boolean} isOnOurSide
   */
  follow({ type, pointerId, clientX, clientY }, isOnOurSide) {
    if (type === "pointerdown" && isOnOurSide && !this.#touch) {
      this.#touch = { id: pointerId, x: clientX, y: clientY };
      Object.assign(this.ring.style, { left: `${clientX}px`, top: `${clientY}px` });
      this.ring.hidden = false;
    }
    if (this.#touch?.id !== pointerId) return;
    if (type === "pointerup" || type === "pointercancel") return this.release();
    const dx = clientX - this.#touch.x, dy = clientY - this.#touch.y;
    this.angle = Math.atan2(dy, dx);
    this.reach = Math.min(Math.hypot(dx, dy) / RADIUS, 1);
    this.knob.style.transform = `rotate(${this.angle}rad) translateX(${this.reach * RADIUS}px)`;
  }

  release() {
    this.#touch = null;
    this.reach = 0;
    this.ring.hidden = true;
  }
}
