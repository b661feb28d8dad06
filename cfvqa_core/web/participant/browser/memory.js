// What a browser keeps between pages.

// In site storage or, where that is blocked, in this tab's history, which outlasts Back and a
// reload. Neither travels with a forwarded address. With no `key`, values last for this page only.
function memory(key) {
  let held;
  function read() {
    if (!key) return held ?? {};
    try {
      return held ?? history.state?.[key] ?? JSON.parse(localStorage.getItem(key)) ?? {};
    } catch {
      return {};
    }
  }
  function write(values) {
    if (!key) return void (held = values);
    try {
      localStorage.setItem(key, JSON.stringify(values));
      held = undefined;
      if (history.state?.[key]) writeToHistory(undefined);
    } catch {
      writeToHistory((held = values));
    }
  }
  function writeToHistory(values) {
    try {
      history.replaceState({ ...history.state, [key]: values }, "");
    } catch {
      // Safari allows only so many changes a minute, which fast typing can exceed.
    }
  }
  return { read, write };
}

// Run `work` in one tab at a time. Browsers offer this on https and localhost, with storage allowed.
async function oneTabAtATime(key, work) {
  let started;
  const start = () => (started = work());
  try {
    return await navigator.locks.request(key, { signal: AbortSignal.timeout(5000) }, start);
  } catch {
    return started ?? work();
  }
}
