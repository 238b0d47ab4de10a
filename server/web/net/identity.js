// One person is one player on every node of a fleet, though each origin has its own storage.
// A page that has no token asks the other nodes' pages for theirs, through identity.html.

import { remembered } from "../dom.js";
import { listServers } from "./fleet.js";

const MOST_ASKED = 16;
const WAIT_MS = 2000;
const KEYS = ["token", "player", "name", "password"];

const otherNodes = async () => (await listServers()).map(({ url }) => new URL(url)).filter(({ origin }) => origin !== location.origin);

/**
 * @param {URL} node
 * @returns {Promise<Record<string, string>>} rejected if that node's page has no token
 */
function ask(node) {
  const frame = Object.assign(document.createElement("iframe"), { hidden: true });
  frame.src = new URL(`identity.html#${location.origin}`, node).href;
  document.body.append(frame);
  const answer = new Promise((resolve, reject) => {
    setTimeout(reject, WAIT_MS);
    addEventListener("message", ({ source, origin, data }) => {
      if (source === frame.contentWindow && origin === node.origin) (data.token ? resolve : reject)(data);
    });
  });
  return answer.finally(() => frame.remove());
}

export async function borrowIdentity() {
  if (remembered("token")) return;
  const nodes = new Map((await otherNodes()).map((node) => [node.origin, node]));
  const found = await Promise.any([...nodes.values()].slice(0, MOST_ASKED).map(ask)).catch(() => null);
  for (const key of KEYS) if (found?.[key] && !remembered(key)) remembered(key, found[key]);
}

/** In the frame. Only a page of a node that the fleet lists is told. */
export async function lendIdentity() {
  const asker = (await otherNodes()).find(({ origin }) => origin === location.hash.slice(1));
  if (asker) parent.postMessage(Object.fromEntries(KEYS.map((key) => [key, remembered(key)])), asker.origin);
}
