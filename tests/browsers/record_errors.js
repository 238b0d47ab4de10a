// Opens a URL of this origin in a new window, whose `recordedErrors` collects uncaught errors, logged
// ones, failed loads and policy violations. A new window's blank page hands its global object on to
// the first real page, so all this is in place before that page has begun to load.

window.openRecorded = (address) => {
  const page = window.open(address);
  const record = (text) => page.recordedErrors.push(String(text));
  page.recordedErrors = [];

  // An element that fails to load fires an `error` that does not bubble, so this one captures.
  page.addEventListener("error", ({ message, target }) => record(message ?? target.src ?? target.href), true);
  page.addEventListener("unhandledrejection", ({ reason }) => record(reason));
  page.addEventListener("securitypolicyviolation", (event) => record(`${event.violatedDirective}: ${event.blockedURI}`));

  const { console, fetch, WebSocket } = page, { error } = console;
  console.error = (...parts) => {
    record(parts.join(" "));
    error(...parts);
  };
  page.fetch = (url, options) => {
    const fetching = fetch.call(page, url, options);
    fetching.then(({ status }) => status >= 400 && record(`${url}: ${status}`), (why) => record(`${url}: ${why}`));
    return fetching.then(); // a new promise, whose rejection is still the page's to handle
  };
  page.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given);
      this.addEventListener("error", () => record(`${this.url} failed`));
    }
  };
};
