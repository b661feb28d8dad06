// The calls of one visit, made as whoever this browser is. Each gives the screen to show next.

function caller(link, say) {
  const study = /^\w[\w.-]*$/.test(link.study ?? "") ? link.study : "-";
  const key = `cfvqa:${study}`;
  const stored = memory(link.preview ? null : key);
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
    else say(screen.stored === false && screen.stage === "step" ? t("connection.repeated") : "");
    return screen;
  }

  async function introduce(language) {
    const known = stored.read().token;
    const screen = await call("arrive", { token: known ?? null, link, language, ...mode });
    if (!known && stored.read().token) return introduce(language); // another tab was quicker
    if (screen.token) {
      token = screen.token;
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
