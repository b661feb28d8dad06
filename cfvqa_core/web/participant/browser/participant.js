// A participant's visit. The server knows where they are; this shows it and sends what they do.

function startVisit() {
  const link = Object.fromEntries(new URLSearchParams(location.search));
  const study = /^\w[\w.-]*$/.test(link.study ?? "") ? link.study : "-";
  const kept = memory(link.preview ? null : `cfvqa:${study}`);
  const [main, footer] = [el("main"), el("footer")];
  const status = el("p", { class: "status", role: "status" });
  const dialog = el("dialog", { "aria-label": t("details"), onclick: () => dialog.close() });
  const ribbon = link.preview && el("p", { class: "ribbon" }, t("preview"));
  let token, sharedComputer, busy;

  const say = (text) => (status.textContent = text);
  const open = (...content) => (dialog.replaceChildren(...content), dialog.showModal());
  const enlarge = (panel, name) => open(picture(panel, name), button(t("close"), null, "plain"));

  const unsay = (text) => status.textContent === text && say("");
  const visit = { send, answer, leave, say, unsay, enlarge, isBusy: () => busy };

  function put(view) {
    main.replaceChildren(view);
    view.querySelector("h1")?.focus({ preventScroll: true });
    view.scrollIntoView({ block: "nearest" });
  }

  async function send(action, body = {}, then = show) {
    if (busy) return;
    busy = footer.inert = true; // nobody leaves or hands over with an answer unsent
    let retried = false;
    const trouble = action === "answer" ? t("connection.unsaved") : t("connection.lost");
    const slow = setTimeout(() => say(action === "answer" ? t("connection.saving") : t("connection.waiting")), 1000);
    let reply;
    try {
      reply = await post(study, action, { token, ...body }, () => {
        clearTimeout(slow);
        retried = say(trouble);
      });
    } catch {
      reply = { stage: "notice", title: t("connection.refused_title"), text: t("connection.refused_text") };
    }
    clearTimeout(slow);
    busy = footer.inert = false;
    say("");
    if (action === "answer") {
      kept.write({ token });
      if (retried && reply.stage !== "notice") say(t("connection.saved"));
      else if (reply.stored === false && reply.stage === "step") say(t("connection.repeated"));
    }
    then(reply);
  }

  function arrive() {
    const { token: known, unsent } = kept.read();
    const mode = link.preview ? { mode: "preview", group: link.preview } : {};
    send("arrive", { token: known ?? null, link, ...mode }, (screen) => {
      if (screen.token) {
        ({ token, shared_computer: sharedComputer } = screen);
        kept.write(token === known ? { token, unsent } : { token });
        // Ids leave the address bar, so that forwarding it hands over nobody's place.
        if (!link.preview) history.replaceState(history.state, "", `?study=${study}`);
      }
      if (token === known && unsent && unsent.turn === screen.turn) answer(screen, unsent);
      else show(screen);
    });
  }

  function leave(action) {
    send(action, {}, (screen) => {
      if (screen.reason === "declined" || screen.reason === "withdrawn") kept.write({});
      show(screen);
    });
  }

  function answer(screen, given) {
    kept.write({ token, unsent: given });
    send("answer", given, (next) => {
      if (!next.feedback) return show(next);
      put(feedbackView(screen, visit, next.feedback, () => show(next)));
      main.querySelector(".ending button").focus({ preventScroll: true });
    });
  }

  function confirm(heading, text, label, go) {
    open(sheet(el("h2", {}, heading), el("p", {}, text), actions(button(t("back"), null, "plain"), button(label, go))));
  }

  function show(screen) {
    const joined = screen.joined || !["notice", "consent"].includes(screen.stage);
    const withdraw = () => confirm(t("withdraw.title"), t("withdraw.text"), t("withdraw.confirm"), () => leave("withdraw"));
    const nextPerson = () => (kept.write({}), location.reload());
    const handOver = () => confirm(t("next_person.title"), t("next_person.text"), t("next_person.confirm"), nextPerson);
    footer.replaceChildren(
      ...[
        joined && button(t("withdraw.button"), withdraw, "link"),
        sharedComputer && screen.stage !== "consent" && button(t("next_person.button"), handOver, "link"),
      ].filter(Boolean),
    );
    read(screen, Object.keys(screen).filter((key) => key in READINGS));
  }

  function read(screen, [key, ...later]) {
    if (!key) return put(STAGES[screen.stage](screen, visit));
    const label = screen.practice && !later.length ? t("start_practice") : t("continue");
    put(READINGS[key](screen, visit, button(label, () => read(screen, later))));
  }

  addEventListener("keydown", (event) => {
    if (event.key === "Escape") dialog.close(); // Streamlit cancels the key's own effect
    if (dialog.open || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    main.firstChild?.onShortcut?.(event.key?.toLowerCase());
  });
  arrive();
  return el("div", { class: "visit" }, ribbon, main, status, footer, dialog);
}

export default function ({ parentElement, data }) {
  words ??= data;
  // Streamlit runs this again whenever it reconnects; the visit must carry on undisturbed.
  const root = (window.cfvqaVisit ??= startVisit());
  if (root.parentNode !== parentElement) parentElement.append(root);
  // Without this, Streamlit's hidden "connection error" dialog would make the visit inert.
  parentElement.host.setAttribute("data-react-aria-top-layer", "true");
  // Keep Streamlit's one-letter shortcuts out of the comment box.
  root.onkeydown = (event) => event.target.matches("textarea") && event.stopPropagation();
}
