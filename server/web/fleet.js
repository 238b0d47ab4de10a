// The servers that this page can play on, and the order in which to try them.

import { LATENCY_TOLERANCE_MS, PROBES_PER_REGION, REQUEST_TIMEOUT_MS } from "./constants.js";

/** @typedef {{url: string, region: string, players: number, capacity: number, here: boolean}} Server */

const HOME = new URL(".", location.href).href;

/** @type {Server[]} */
let known = [];
/** @type {Map<string, Promise<number>>} */
const latencies = new Map();

/** The server of the game that is being played, or last was. */
export const current = { url: HOME };

/** Whether the page knows of no server but its own. */
export const isAlone = () => known.every(({ url }) => url === HOME);

/**
 * @param {string} url whole, or relative to the page so that a proxy's prefix is kept
 * @param {number} [timeoutMs] without it, the wait has no limit
 */
export async function fetchFrom(url, timeoutMs) {
  const response = await fetch(url, { signal: timeoutMs ? AbortSignal.timeout(timeoutMs) : null });
  if (!response.ok) throw new Error(`${url} was answered with status ${response.status}.`);
  return response;
}

/** The fleet's own order, best first, from any server that answers. @param {string} [mode] */
export async function listServers(mode = "") {
  for (const url of new Set([HOME, ...known.map((server) => server.url)])) {
    try {
      const response = await fetchFrom(`${url}api/servers?${new URLSearchParams({ mode })}`, REQUEST_TIMEOUT_MS);
      /** @type {Server[]} */
      const listed = await response.json();
      // A proxy that the server has not been told of is the only way to it that is sure to work.
      const servers = listed.map((server) => (server.here ? { ...server, url } : server));
      if (servers.length) return (known = servers);
    } catch {
      continue;
    }
  }
  return known;
}

/** @param {string} url */
async function roundTrip(url) {
  const start = performance.now();
  await fetchFrom(`${url}healthz`, REQUEST_TIMEOUT_MS);
  return performance.now() - start;
}

/** In milliseconds, and Infinity for a server that does not answer. @param {string} url */
export function latencyOf(url) {
  const measure = async () => Math.min(await roundTrip(url), await roundTrip(url));
  const latency = latencies.get(url) ?? measure().catch(() => (latencies.delete(url), Infinity));
  latencies.set(url, latency);
  return latency;
}

/** @param {Server[]} servers */
async function nearestFirst(servers) {
  const regions = [...new Set(servers.map(({ region }) => region))];
  if (regions.length < 2) return servers;
  const measured = await Promise.all(
    regions.map(async (name) => {
      const probed = servers.filter(({ region }) => region === name).slice(0, PROBES_PER_REGION);
      return Math.min(REQUEST_TIMEOUT_MS, ...(await Promise.all(probed.map(({ url }) => latencyOf(url)))));
    }),
  );
  const near = Math.min(...measured) + LATENCY_TOLERANCE_MS;
  const distance = (/** @type {Server} */ { region }) => Math.max(near, measured[regions.indexOf(region)]);
  const isFull = (/** @type {Server} */ { players, capacity }) => Number(players >= capacity);
  return [...servers].sort((a, b) => isFull(a) - isFull(b) || distance(a) - distance(b));
}

/**
 * The URLs to try, in order. A link can name a server, but only one that the fleet lists.
 * @param {{mode?: string, arena?: string}} hello
 */
export async function serversToTry({ mode, arena }) {
  const servers = await listServers(mode);
  // Friends who lose their arena's server must all pick the same one next, wherever they are.
  const urls = arena ? servers.map(({ url }) => url).sort() : (await nearestFirst(servers)).map(({ url }) => url);
  const asked = urls.filter((url) => url === new URLSearchParams(location.search).get("server"));
  return [...new Set([...asked, ...(arena ? [HOME] : []), ...urls, HOME])];
}

/** The query of a link that brings a friend to this arena. @param {string} mode @param {string} arena */
export function invitation(mode, arena) {
  return `?${new URLSearchParams({ mode, arena, ...(current.url === HOME ? {} : { server: current.url }) })}`;
}
