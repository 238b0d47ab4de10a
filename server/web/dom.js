// Helpers for the document. Text only ever goes in as text.

import { css, teamColour } from "./view/palette.js";

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 * @returns {Kind}
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`The page has no #${id}.`);
  return /** @type {Kind} */ (found);
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {HTMLElement} target
 * @param {import("./view/palette.js").Colour} colour
 */
export function coloured(target, colour) {
  target.style.background = css(colour);
  return target;
}

/** A team's mark, to go before a name. There is none for no team. @param {number} team */
export const swatch = (team) => (team ? [coloured(element("i", "swatch"), teamColour(team))] : []);

/**
 * A <bdi>, so that a right-to-left name does not reorder what is around it.
 * @param {string} name
 * @param {boolean} isOwn
 */
export const nameTag = (name, isOwn) => element("bdi", isOwn ? "own" : "", name);

/** Whether a key is meant for the control that has the focus. @param {KeyboardEvent} event */
export const pressesButton = ({ code, target }) =>
  code === "Space" && target instanceof HTMLButtonElement && target.offsetParent !== null;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const seconds = () => performance.now() / 1000;

/**
 * Show `text` in an element, or hide the element if there is none.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function say(target, text) {
  target.hidden = !text;
  if (target.textContent !== text) target.textContent = text;
}

/** @param {HTMLCanvasElement} canvas */
export function pen(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/**
 * A setting that outlives the page, where the browser allows it. Giving a value stores it.
 * @param {string} key
 * @param {string} [value]
 */
export function remembered(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(`tanksim.${key}`, value);
    return localStorage.getItem(`tanksim.${key}`);
  } catch {
    return null;
  }
}
