// A bot in the JSON protocol. Run: node node_bot.mjs http://127.0.0.1:8000
// Node 22 has WebSocket built in. Node 20 needs --experimental-websocket.

const url = new URL("ws", process.argv[2] ?? "http://127.0.0.1:8000");
url.protocol = url.protocol.replace("http", "ws");
const socket = new WebSocket(url);
const send = (message) => socket.send(JSON.stringify(message));
let kills = 0;

function act({ me, tanks, rays }) {
  const distance = (tank) => Math.hypot(tank.x - me.x, tank.y - me.y);
  const enemies = tanks.filter((tank) => tank.clear_shot && (!tank.team || tank.team !== me.team));
  const [enemy] = enemies.sort((a, b) => distance(a) - distance(b));
  const steer = rays[0] < 150 ? 1 : 0; // the first ray points ahead
  if (!enemy) return { throttle: 0.7, steer };
  return { throttle: 0.3, steer, aim: Math.atan2(enemy.y - me.y, enemy.x - me.x), fire: true };
}

socket.onopen = () => send({ type: "hello", name: "node", format: "json" });
socket.onerror = () => console.error(`cannot reach ${url}`);
socket.onclose = ({ code, reason }) => console.log(`closed: ${reason || code}`);
socket.onmessage = ({ data }) => {
  const message = JSON.parse(data);
  if (message.type === "welcome") console.log(`playing ${message.mode}`);
  if (message.type !== "view") return;
  if (message.kills > kills) console.log(`kills: ${message.kills}`);
  kills = message.kills;
  send({ type: "controls", ...act(message) });
};
