// Beside the start form: the leaderboard, the player's own record, and the fleet's servers.

import { byId, element, remembered, say } from "../dom.js";
import { fetchFrom, latencyOf, listServers } from "../net/fleet.js";

const LEADERS = 8;
const SERVERS = 8;
const REFRESH_MS = 5000;
const QUERY_MS = 20_000;

/** @param {...(Node | string | number)} cells */
const row = (...cells) =>
  element("tr", "", ...cells.map((cell) => element("td", "", cell instanceof Node ? cell : String(cell))));

/** @param {string} path @param {Record<string, string>} query */
const ask = async (path, query) => (await fetchFrom(`${path}?${new URLSearchParams(query)}`, QUERY_MS)).json();

export class Boards {
  #period = byId("period", HTMLSelectElement);
  #mode = "";
  /** @type {Map<string, string>} */
  #pings = new Map();

  constructor() {
    this.#period.addEventListener("change", () => this.#showLeaders());
    setInterval(() => document.hidden || this.#refresh(), REFRESH_MS);
  }

  /** @param {{name: string, title: string}} mode */
  show({ name, title }) {
    this.#mode = name;
    say(byId("board-mode"), title);
    this.#refresh();
  }

  #refresh() {
    if (byId("start").hidden || !this.#mode) return;
    this.#showLeaders();
    this.#showServers();
    this.#showRecord();
  }

  async #showLeaders() {
    const mode = this.#mode, period = this.#period.value;
    /** @type {{player: string, name: string, kills: number, wins: number}[] | null} */
    const leaders = await ask("api/leaderboard", { mode, period, limit: String(LEADERS) }).catch(() => null);
    if (mode !== this.#mode || period !== this.#period.value) return;
    const rows = (leaders ?? []).map(({ player, name, kills, wins }) =>
      Object.assign(row(name, kills, wins), { className: player === remembered("player") ? "own" : "" }),
    );
    byId("leaders").replaceChildren(...rows);
    say(byId("no-leaders"), rows.length ? "" : leaders ? "Nobody has scored yet." : "The scores cannot be read now.");
  }

  async #showRecord() {
    const id = remembered("player");
    const record = id && (await ask("api/player", { id }).catch(() => null));
    const { kills, deaths, wins, rounds } = record || {};
    say(byId("record"), record?.name ? `Your kills: ${kills} · deaths: ${deaths} · wins: ${wins} of ${rounds}` : "");
  }

  async #showServers() {
    const servers = (await listServers(this.#mode)).slice(0, SERVERS);
    const rows = servers.map(({ url, region, players }) => {
      const { host, pathname } = new URL(url), ping = element("span", "", this.#pings.get(url) ?? "…");
      latencyOf(url).then((ms) => this.#pings.set(url, (ping.textContent = ms < Infinity ? `${Math.round(ms)} ms` : "down")));
      const place = host + pathname.slice(0, -1);
      return row(region ? `${region} · ${place}` : place, players, ping);
    });
    byId("servers").replaceChildren(...rows);
    say(byId("no-servers"), rows.length ? "" : "Looking for a server…");
  }
}
