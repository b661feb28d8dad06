// How a visit reaches the server, and what its browser remembers meanwhile.

// Reach the server through lost connections.

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

class Refusal extends Error {}

// Post until the server gives a verdict. Every action is safe to repeat.
async function post(study, action, body, onTrouble) {
  for (let wait = 500; ; wait = Math.min(wait * 1.5, 4000)) {
    const stop = new AbortController();
    const timer = setTimeout(() => stop.abort(), 12000);
    try {
      const response = await fetch(`api/studies/${encodeURIComponent(study)}/${action}`, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(body),
        signal: stop.signal,
      });
      const reply = await response.json();
      if (reply.stage) return reply;
      if (reply.error && response.status < 429) throw new Refusal(reply.error);
    } catch (error) {
      if (error instanceof Refusal) throw error;
    } finally {
      clearTimeout(timer);
    }
    onTrouble();
    await pause(wait * (0.75 + Math.random() / 2));
  }
}

// Resolve once an image can be drawn, asking again for as long as it fails or stalls.
// Each try is given twice as long, so that a slow connection gets there in the end.
async function loaded(image, onTrouble) {
  const source = image.getAttribute("src");
  for (let attempt = 1, patience = 8000; ; attempt++) {
    const arriving = image.decode().then(() => "loaded", () => "failed");
    const result = await Promise.race([arriving, pause(patience).then(() => "stalled")]);
    if (result === "loaded" || !image.isConnected) return;
    onTrouble();
    if (result === "stalled") patience *= 2;
    else await pause(1500);
    image.src = `${source}?attempt=${attempt}`;
  }
}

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

// People who came with ids each have a memory of their own, and a tab's history says whose tab it is.
// A new tab with no id in its address is somebody's only if one person alone has used this browser.
function peopleOf(key) {
  const browser = memory(key);
  const known = () => browser.read().people ?? [];
  const whose = `${key}:person`;
  const person = history.state?.[whose] ?? (known().length === 1 && known()[0]);
  let own = person ? memory(`${key}:${person}`) : browser;
  function keepApart(named) {
    browser.write({ people: [...new Set([...known(), named])] });
    history.replaceState({ ...history.state, [whose]: named }, "");
    own = memory(`${key}:${named}`);
  }
  return { stored: { read: () => own.read(), write: (values) => own.write(values) }, keepApart };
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

// The calls of one visit, made as whoever this browser is. Each gives the screen to show next.

function caller(link, say) {
  const study = /^\w[\w.-]*$/.test(link.study ?? "") ? link.study : "-";
  const key = `cfvqa:${study}`;
  const { stored, keepApart } = peopleOf(link.preview ? null : key);
  const mode = link.preview ? { mode: "preview", group: link.preview } : {};
  let token;

  // What is kept belongs to one token, so nobody finds another person's draft or unsent answer.
  const kept = () => (stored.read().token === token ? stored.read() : {});
  const keep = (changes) => stored.write({ ...kept(), token, ...changes });

  async function call(action, body) {
    const isAnswer = action === "answer";
    const slow = setTimeout(() => say(isAnswer ? t("connection.saving") : t("connection.waiting")), 1000);
    let retried = false;
    function onTrouble() {
      clearTimeout(slow);
      retried = true;
      say(isAnswer ? t("connection.unsaved") : t("connection.lost"));
    }
    function refused() {
      const text = link.preview && action === "arrive" ? t("connection.refused_preview") : t("connection.refused_text");
      return { stage: "notice", title: t("connection.refused_title"), text };
    }
    const screen = await post(study, action, { token, ...body }, onTrouble).catch(refused);
    clearTimeout(slow);
    if (isAnswer && retried && screen.stage !== "notice") say(t("connection.saved"));
    else if (retried || screen.stored !== false || screen.stage === "notice") say("");
    else say(isAnswer && screen.stage === "step" ? t("connection.repeated") : t("connection.repeated_form"));
    return screen;
  }

  async function introduce(language) {
    const known = stored.read().token;
    const screen = await call("arrive", { token: known ?? null, link, language, ...mode });
    if (!known && stored.read().token) return introduce(language); // another tab was quicker
    if (screen.token) {
      token = screen.token;
      if (screen.person) keepApart(screen.person);
      keep({});
      // Ids leave the address bar, so that forwarding it hands over nobody's place.
      if (!link.preview) history.replaceState(history.state, "", `?study=${study}`);
    }
    return screen;
  }

  const arrive = (language) => oneTabAtATime(key, () => introduce(language));

  // Two tabs opened together may each have been given a token. Both join with the one that was kept.
  async function join() {
    const screen = stored.read().token === token ? null : await arrive(words.language);
    return screen && screen.stage !== "consent" ? screen : call("join");
  }

  async function answer(given) {
    keep({ unsent: given });
    const screen = await call("answer", given);
    keep({ unsent: undefined });
    return screen;
  }

  return { call, arrive, join, answer, kept, keep, forget: () => stored.write({}) };
}
