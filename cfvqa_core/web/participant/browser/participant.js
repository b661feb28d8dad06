// A participant's visit. The server knows where they are; this shows it and sends what they do.

// A second click or key press this soon after an episode shows was meant for the one before.
const SETTLE_MS = 400;
const KEYS = { y: true, arrowleft: true, n: false, arrowright: false };

function visit() {
  const link = Object.fromEntries(new URLSearchParams(location.search));
  const study = /^\w[\w.-]*$/.test(link.study ?? "") ? link.study : "-";
  const kept = memory(link.preview ? null : `cfvqa:${study}`);
  const [main, footer] = [el("main"), el("footer")];
  const status = el("p", { class: "status", role: "status" });
  const dialog = el("dialog", { "aria-label": "Details", onclick: () => dialog.close() });
  const ribbon = link.preview && el("p", { class: "ribbon" }, "Preview: nothing you do here counts.");
  let token, sharedComputer, choose, busy, preloaded;

  const say = (text) => (status.textContent = text);
  const open = (...content) => (dialog.replaceChildren(...content), dialog.showModal());
  const enlarge = (panel, name) => open(picture(panel, name), button("Close", null, "plain"));

  function put(view) {
    choose = null;
    main.replaceChildren(view);
    view.querySelector("h1")?.focus({ preventScroll: true });
    view.scrollIntoView({ block: "nearest" });
  }

  async function send(action, body = {}, then = show) {
    if (busy) return;
    busy = footer.inert = true; // nobody leaves or hands over with an answer unsent
    let retried = false;
    const waiting = action === "answer" ? "Your answer is not saved yet. Retrying…" : "Retrying…";
    const slow = setTimeout(() => say(action === "answer" ? "Saving…" : "One moment…"), 1000);
    let reply;
    try {
      reply = await post(study, action, { token, ...body }, () => {
        clearTimeout(slow);
        retried = say(`No connection to the study. ${waiting}`);
      });
    } catch (refusal) {
      reply = { stage: "notice", title: "That didn't work", text: `${refusal.message} Reload the page to carry on.` };
    }
    clearTimeout(slow);
    busy = footer.inert = false;
    say("");
    if (action === "answer") {
      kept.write({ token });
      if (retried && reply.stage !== "notice") say("Connected again. Your answer is saved.");
      else if (reply.stored === false && reply.stage === "step") say("That round was already answered. This is your next one.");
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
      put(episodeScreen(screen, enlarge, verdict(screen, next.feedback, () => show(next)), next.feedback));
      main.querySelector(".ending button").focus({ preventScroll: true });
    });
  }

  async function ask(screen) {
    const view = episodeScreen(screen, enlarge, choices(screen, (guess) => choose?.(guess)));
    const buttons = [...view.querySelectorAll(".choice")];
    view.classList.add("loading");
    put(view);
    const trouble = "The pictures are not loading. Retrying…";
    await Promise.all([...view.querySelectorAll("img")].map((image) => loaded(image, () => say(trouble))));
    if (status.textContent === trouble) say("");
    view.classList.remove("loading");
    await new Promise(requestAnimationFrame);
    const shown = performance.now();
    preloaded = screen.preload.map((src) => el("img", { src }));
    await pause(SETTLE_MS);
    if (!main.contains(view)) return;
    for (const each of buttons) each.disabled = false;
    choose = (guess) => {
      if (busy) return;
      choose = null;
      for (const each of buttons) each.disabled = true;
      buttons[guess ? 0 : 1].classList.add("chosen");
      answer(screen, { turn: screen.turn, guess, ms: Math.min(Math.round(performance.now() - shown), 86400000) });
    };
  }

  function confirm(heading, text, label, go) {
    open(sheet(el("h2", {}, heading), el("p", {}, text), actions(button("Go back", null, "plain"), button(label, go))));
  }

  function show(screen) {
    const joined = screen.joined || !["notice", "consent"].includes(screen.stage);
    const withdraw = () => confirm("Withdraw?", "This erases all your answers, for good.", "Erase my answers", () => leave("withdraw"));
    const nextPerson = () => (kept.write({}), location.reload());
    const handOver = () => confirm("Start the next person?", "Your answers so far are kept, but you cannot come back to them.", "Start", nextPerson);
    footer.replaceChildren(
      ...[
        joined && button("Withdraw", withdraw, "link"),
        sharedComputer && screen.stage !== "consent" && button("Next person", handOver, "link"),
      ].filter(Boolean),
    );
    if (screen.stage === "consent") put(consentScreen(screen, () => send("join"), () => leave("decline")));
    else if (screen.introduction) put(introductionScreen(screen, enlarge, () => ask(screen)));
    else if (screen.stage === "step") ask(screen);
    else if (screen.stage === "comment") put(commentScreen((text) => send("comment", { text: text.toWellFormed?.() ?? text })));
    else put(screen.stage === "done" ? doneScreen(screen) : noticeScreen(screen));
  }

  addEventListener("keydown", (event) => {
    if (event.key === "Escape") dialog.close(); // Streamlit cancels the key's own effect
    const guess = KEYS[event.key?.toLowerCase()];
    if (guess === undefined || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!dialog.open) choose?.(guess);
  });
  arrive();
  return el("div", { class: "visit" }, ribbon, main, status, footer, dialog);
}

export default function ({ parentElement }) {
  // Streamlit runs this again whenever it reconnects; the visit must carry on undisturbed.
  const root = (window.cfvqaVisit ??= visit());
  if (root.parentNode !== parentElement) parentElement.append(root);
  // Without this, Streamlit's hidden "connection error" dialog would make the visit inert.
  parentElement.host.setAttribute("data-react-aria-top-layer", "true");
  // Keep Streamlit's one-letter shortcuts out of the comment box.
  root.onkeydown = (event) => event.target.matches("textarea") && event.stopPropagation();
}
