// The servers that this page can play on, and the order in which to try them.

import { LATENCY_TOLERANCE_MS, PROBES_PER_REGION, REQUEST_TIMEOUT_MS } from "../constants.js";

/** @typedef {{url: string, region: string, players: number, capacity: number, here: boolean}} Server */
/** @typedef {{server?: string, isNew?: boolean}} Route Where a link says that its arena is, or that nobody has it yet. */

const LATENCY_KEPT_MS = 9000;
const MOST_REMEMBERED = 64;

export const HOME = new URL(".", location.href).href;

/** Every server that has been listed, the latest last. One that has gone may be back. */
const seen = new Set([HOME]);
let lastToAnswer = HOME;
/** @type {Map<string, Promise<number>>} */
const latencies = new Map();

/** Whether the page knows of no server but its own. */
export const isAlone = () => seen.size === 1;

/** The hosts of nodes that came after the page's security policy was written. @type {Set<string>} */
const blocked = new Set();
addEventListener("securitypolicyviolation", ({ blockedURI }) => blocked.add(blockedURI.split("/")[2]));

/** A browser also keeps a page on HTTPS from plain HTTP. @param {string} url */
export function isReachable(url) {
  const [scheme, , host] = url.split("/");
  return ["https:", location.protocol].includes(scheme) && !blocked.has(host);
}

/** @param {string} url */
export function remember(url) {
  seen.delete(url);
  seen.add(url);
  for (const old of [...seen].slice(0, -MOST_REMEMBERED)) if (old !== HOME) seen.delete(old);
}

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
  for (const url of new Set([lastToAnswer, HOME, ...[...seen].reverse()])) {
    try {
      const response = await fetchFrom(`${url}api/servers?${new URLSearchParams({ mode })}`, REQUEST_TIMEOUT_MS);
      /** @type {Server[]} */
      const listed = await response.json();
      // A proxy that the server has not been told of is the only way to it that is sure to work.
      const servers = listed.map((server) => (server.here ? { ...server, url } : server)).filter((each) => isReachable(each.url));
      for (const server of [...servers].reverse()) remember(server.url);
      lastToAnswer = url;
      if (servers.length) return servers;
    } catch {
      continue;
    }
  }
  return [];
}

/**
 * Who is in an arena of one server: null for nobody, and undefined if it does not answer.
 * @param {string} server
 * @param {string} name
 * @returns {Promise<{mode: string, people: number, public: boolean, has_room: boolean} | null | undefined>}
 */
export function lookInto(server, name) {
  const url = `${seen.has(server) ? server : HOME}api/arena?${new URLSearchParams({ name })}`;
  return fetchFrom(url, REQUEST_TIMEOUT_MS).then((response) => response.json()).catch(() => undefined);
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
  let latency = latencies.get(url);
  if (!latency) {
    latencies.set(url, (latency = measure().catch(() => Infinity)));
    latency.then((ms) => setTimeout(() => latencies.delete(url), ms < Infinity ? LATENCY_KEPT_MS : 0));
  }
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
 * @param {Route} route
 */
export async function serversToTry({ mode, arena }, { server, isNew }) {
  const servers = await listServers(mode), isShared = arena && !isNew;
  // While the fleet's database is down, friends meet only if they all pick the same server.
  const urls = isShared ? servers.map(({ url }) => url).sort() : (await nearestFirst(servers)).map(({ url }) => url);
  const first = isShared ? [server || HOME].filter((url) => url === HOME || urls.includes(url)) : [];
  return [...new Set([...first, ...urls, ...(urls.length ? [HOME] : [...seen].reverse())])];
}
