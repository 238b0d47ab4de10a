// Fetches a mode's own pictures from the game's server.

import { fetchFrom } from "./fleet.js";

/**
 * As a data URL, a picture from any server of the fleet may be read by WebGL, and an SVG has no origin.
 * @param {string} url
 * @returns {Promise<HTMLImageElement>}
 */
export async function loadPicture(url) {
  const blob = await (await fetchFrom(url)).blob(), reader = new FileReader(), image = new Image();
  await new Promise((resolve) => {
    reader.onloadend = resolve;
    reader.readAsDataURL(blob);
  });
  image.src = String(reader.result);
  await image.decode();
  return image;
}
