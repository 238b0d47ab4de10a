// Beside the start form: the leaderboard, the player's own record, and the fleet's servers.

import { byId, element, remembered, say } from "./dom.js";
import { fetchFrom, latencyOf, listServers } from "./fleet.js";

const LEADERS = 8;
const SERVERS = 8;
const RETRY_MS = 3000;
const QUERY_MS = 20_000;

/** @param {...(Node | string | number)} cells */
const row = (...cells) =>
  element("tr", "", ...cells.map((cell) => element("td", "", cell instanceof Node ? cell : String(cell))));

/** @param {string} path @param {Record<string, string>} query */
const ask = async (path, query) => (await fetchFrom(`${path}?${new URLSearchParams(query)}`, QUERY_MS)).json();

export class Boards {
  #period = byId("period", HTMLSelectElement);
  #mode = "";
  #retryTimer = 0;

  constructor() {
    this.#period.addEventListener("change", () => this.#showLeaders());
  }

  /** @param {string} mode */
  refresh(mode) {
    this.#mode = mode;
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
      const { host, pathname } = new URL(url), ping = element("span", "", "…");
      latencyOf(url).then((ms) => (ping.textContent = ms < Infinity ? `${Math.round(ms)} ms` : "down"));
      const place = host + pathname.slice(0, -1);
      return row(region ? `${region} · ${place}` : place, players, ping);
    });
    byId("servers").replaceChildren(...rows);
    const latencies = await Promise.all(servers.map(({ url }) => latencyOf(url)));
    clearTimeout(this.#retryTimer);
    if (servers.length && !latencies.includes(Infinity)) return;
    this.#retryTimer = setTimeout(() => byId("start").hidden || this.#showServers(), RETRY_MS);
  }
}
