// A participant's visit. The server knows where they are; this shows it and sends what they do.

// A second click or key press this soon after a screen shows was meant for the one before.
const SETTLE_MS = 400;

function startVisit() {
  const link = Object.fromEntries(new URLSearchParams(location.search));
  const [header, main, footer] = [el("header"), el("main"), el("footer")];
  const status = el("p", { class: "status", role: "status" });
  const dialog = el("dialog", { onclick: () => dialog.close() });
  const root = el("div", { class: "visit" }, header, main, status, footer, dialog);
  const say = (text) => (status.textContent = text);
  const server = caller(link, say);
  let sharedComputer, busy, settling;

  // All that a renderer may do.
  const visit = {
    say,
    sayIfSilent: (text) => status.textContent || say(text),
    unsay: (text) => status.textContent === text && say(""),
    isBusy: () => busy,
    enlarge: (panel, name) => openDialog(name, enlarged(panel, name), button(t("close"), null, "plain")),
    join: () => run(server.join),
    send: (action, body) => run(() => server.call(action, body), afterSending),
    reply: (form, values) => run(() => server.call("reply", { name: form.name, values }), (next) => afterReply(form, next)),
    answer: (given) => run(() => server.answer(given)),
    draft: () => server.kept().draft ?? {},
    keepDraft: (draft) => server.keep({ draft }),
    reread: show,
  };

  // One call at a time: nobody leaves or hands over with an answer unsent.
  async function run(call, then = show) {
    if (busy) return;
    busy = header.inert = footer.inert = true;
    const screen = await call();
    busy = header.inert = footer.inert = false;
    then(screen);
  }

  function afterArrival(screen) {
    sharedComputer = screen.shared_computer;
    useLanguage(screen.language);
    const { unsent } = server.kept();
    if (unsent && unsent.turn === screen.turn) visit.answer(unsent);
    else show(screen);
  }

  // Someone who has left keeps their token, since their id is no longer in the address.
  function afterSending(screen) {
    if (hasLeft(screen) || screen.stage === "done") server.keep({ draft: undefined, unsent: undefined, feedbackRead: undefined });
    if (hasLeft(screen) && sharedComputer) server.forget();
    show(screen);
  }

  function afterReply(form, next) {
    if (next.stage !== "notice" || hasLeft(next)) visit.keepDraft(undefined);
    if (next.name === form.name) read(next, []);
    else show(next);
  }

  function show(screen) {
    const ribbon = link.preview && el("p", { class: "ribbon" }, t("preview"));
    const languages = !hasLeft(screen) && languageMenu((code) => run(() => server.arrive(code), afterArrival));
    header.replaceChildren(...[ribbon, languages].filter(Boolean));
    footer.replaceChildren(...footerButtons(screen).filter(Boolean));
    const readOn = () => read(screen, Object.keys(screen).filter((key) => key in READINGS));
    // Feedback comes with every screen until the next answer, so a reload cannot skip it.
    const turn = screen.feedback?.asked.turn;
    if (!screen.feedback || server.kept().feedbackRead === turn) return readOn();
    put(feedbackView(screen, visit, () => (server.keep({ feedbackRead: turn }), readOn())));
  }

  function read(screen, [key, ...later]) {
    if (!key) return put(STAGES[screen.stage](screen, visit));
    const label = screen.practice && !later.length ? t("start_practice") : t("continue");
    put(READINGS[key](screen, visit, button(label, () => read(screen, later))));
  }

  function put(view) {
    main.replaceChildren(view);
    settle();
    root.scrollIntoView({ block: "start" });
    const start = view.querySelector("[data-start]");
    (start ?? view.querySelector("h1")).focus({ preventScroll: !start });
  }

  // The second half of a double click must not land on what the first half brought up.
  function settle() {
    root.classList.add("settling");
    clearTimeout(settling);
    settling = setTimeout(() => root.classList.remove("settling"), SETTLE_MS);
  }

  function openDialog(name, ...content) {
    dialog.setAttribute("aria-label", name);
    dialog.replaceChildren(...content);
    dialog.showModal();
    settle();
  }

  function confirmFirst(heading, text, label, go) {
    openDialog(heading, sheet(el("h2", {}, heading), el("p", {}, text), actions(button(t("back"), null, "plain"), button(label, go))));
  }

  function footerButtons(screen) {
    const joined = screen.joined || !["notice", "consent"].includes(screen.stage);
    const withdraw = () => confirmFirst(t("withdraw.title"), t("withdraw.text"), t("withdraw.confirm"), () => visit.send("withdraw"));
    const handOver = () => confirmFirst(t("next_person.title"), t("next_person.text"), t("next_person.confirm"), startAfresh);
    return [
      screen.stage === "step" && shortcutsButton(),
      joined && button(t("withdraw.button"), withdraw, "link"),
      sharedComputer && screen.stage !== "consent" && button(t("next_person.button"), handOver, "link"),
    ];
  }

  function startAfresh() {
    server.forget();
    location.reload();
  }

  // Single keys can be pressed by accident, above all by speech input, so they can be turned off.
  function shortcutsButton() {
    const toggle = button("", () => (server.keep({ noShortcuts: !server.kept().noShortcuts }), refresh()), "link keys");
    function refresh() {
      const off = root.classList.toggle("no-shortcuts", Boolean(server.kept().noShortcuts));
      toggle.textContent = off ? t("shortcuts_on") : t("shortcuts_off");
    }
    refresh();
    return toggle;
  }

  function onKey(event) {
    if (event.key === "Escape") dialog.close(); // Streamlit may cancel the key's own effect
    // A key that is held down must not press the next screen's button too.
    if (event.repeat && event.key === "Enter" && event.composedPath()[0].matches("button, input")) event.preventDefault();
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!dialog.open && !root.classList.contains("no-shortcuts")) main.firstChild?.onShortcut?.(event.key?.toLowerCase());
  }

  // A slow double click outlasts `settle`, but the browser still counts it as one.
  function onClick(event) {
    if (event.detail < 2 || !event.target.closest("button, a, dialog")) return;
    event.stopPropagation();
    event.preventDefault();
  }

  addEventListener("keydown", onKey, { capture: true });
  root.addEventListener("keydown", (event) => event.stopPropagation()); // Streamlit has one-letter shortcuts
  root.addEventListener("click", onClick, { capture: true });
  useLanguage(words.language);
  run(server.arrive, afterArrival);
  return root;
}

const hasLeft = (screen) => ["declined", "withdrawn"].includes(screen.reason);

function languageMenu(choose) {
  const choices = Object.entries(words.strings).map(([code, strings]) =>
    el("button", { class: "link", lang: code, "aria-current": code === words.language && "true", onclick: () => choose(code) },
      strings["language.name"]));
  return choices.length > 1 && el("nav", { "aria-label": t("language.label") }, choices);
}

export default function ({ parentElement, data }) {
  words ??= data;
  // Streamlit runs this again whenever it reconnects; the visit must carry on undisturbed.
  const root = (window.cfvqaVisit ??= startVisit());
  if (root.parentNode !== parentElement) parentElement.append(root);
  // Without this, Streamlit's hidden "connection error" dialog would make the visit inert.
  parentElement.host.setAttribute("data-react-aria-top-layer", "true");
}
