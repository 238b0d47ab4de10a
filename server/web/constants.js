// Written by `make constants`, from tanksim/protocol.py, tanksim/views.py and
// tanksim/client/_timings.py. Change those, and not this.

export const PROTOCOL_VERSION = 2;
export const CLOSE = {
  "NORMAL": 1000,
  "GOING_AWAY": 1001,
  "PROTOCOL_ERROR": 1002,
  "UNSUPPORTED_DATA": 1003,
  "DROPPED": 1006,
  "REFUSED": 1008,
  "TOO_LARGE": 1009,
  "SERVER_ERROR": 1011,
  "TRY_LATER": 1013,
  "DISPLACED": 4000,
  "TIMED_OUT": 4001,
  "REMOVED": 4002,
  "PASSWORD": 4003,
  "ELSEWHERE": 4004,
  "REPLACED": 4005
};
export const RETRIED = [
  1001,
  1006,
  1011,
  4001,
  4004,
  4005
];
export const MAX_NAME_LENGTH = 20;
export const MAX_CHAT_LENGTH = 200;
export const MAX_PASSWORD_LENGTH = 64;
export const REASONS = {
  "REMOVED": "the game has removed you",
  "NO_PASSWORD": "this server needs a password",
  "KICKED": "the host has removed you",
  "BANNED": "you are banned"
};
export const REQUEST_TIMEOUT_MS = 2000;
export const PROBES_PER_REGION = 2;
export const LATENCY_TOLERANCE_MS = 15;
export const SILENCE_SECONDS = 5;
export const FIRST_RETRY_SECONDS = 0.2;
export const LONGEST_RETRY_SECONDS = 4;
export const RECONNECT_SECONDS = 60;
export const PERKS = /** @type {const} */ ([
  "shield",
  "speed",
  "rapid_fire",
  "ricochet",
  "missile",
  "frozen",
  "hunted"
]);
export const FIRST_OWN_LOOK = 64;
export const LOOKS = /** @type {const} */ ([
  "none",
  "wall",
  "crate",
  "gold_star",
  "silver_star",
  "flag",
  "ball",
  "gem",
  "health",
  "shield",
  "speed",
  "rapid_fire",
  "ricochet",
  "missile",
  "barrel",
  "mine"
]);
