// A practice, a drill, an episode or an attention check, and the feedback on the first two.

const LONGEST_MS = 86400000;
const SLOW_MS = 1500;
let preloaded;

STAGES.step = (screen, visit) => {
  const choices = choicesOf(screen, choose);
  const view = episodeView(screen, visit, choicesView(screen, choices));
  const isTestSeen = watchUntilSeen(view.querySelectorAll(".test .frame, .test .truth"));
  let shownAt, isOpen;

  function setOpen(open) {
    isOpen = open;
    for (const choice of choices) choice.button.disabled = !open;
  }

  async function start() {
    const [slow, trouble] = [t("connection.slow_pictures"), t("connection.no_pictures")];
    const waiting = setTimeout(() => view.isConnected && visit.sayIfSilent(slow), SLOW_MS);
    await Promise.all([...view.querySelectorAll("img")].map((image) => loaded(image, () => visit.say(trouble))));
    clearTimeout(waiting);
    [slow, trouble].forEach(visit.unsay);
    view.classList.remove("loading");
    await nextFrame();
    shownAt = performance.now();
    preloaded = screen.preload.map((src) => el("img", { src }));
    await pause(SETTLE_MS);
    setOpen(true);
  }

  async function choose({ given, button }) {
    const ms = Math.min(Math.round(performance.now() - shownAt), LONGEST_MS);
    if (!isOpen) return;
    if (!isTestSeen()) await nextFrame().then(nextFrame); // it may have been scrolled to just now
    if (!isOpen || visit.isBusy()) return;
    if (!isTestSeen()) {
      view.querySelector(".test").scrollIntoView({ block: "nearest" });
      return visit.say(t("episode.unseen"));
    }
    setOpen(false);
    button.classList.add("chosen");
    visit.answer({ turn: screen.turn, ms, ...given });
  }

  view.onShortcut = (key) => choices.filter((choice) => choice.key.toLowerCase() === key).forEach(choose);
  view.classList.add("loading");
  start();
  return view;
};

const nextFrame = () => new Promise(requestAnimationFrame);

// Gives a function that says whether most of each element has been on screen by now.
function watchUntilSeen(nodes) {
  const unseen = new Set(nodes);
  const observer = new IntersectionObserver((entries) => {
    for (const entry of entries) if (entry.intersectionRatio >= 0.5) unseen.delete(entry.target);
    if (!unseen.size) observer.disconnect();
  }, { threshold: 0.5 });
  for (const node of unseen) observer.observe(node);
  return () => !unseen.size;
}

// Two buttons or, if the study asks how sure people are, one for each guess at each level.
function choicesOf({ ask, confidence_levels: levels }, choose) {
  function choice(given, key, label, fullLabel) {
    const made = { given, key };
    const attributes = { class: "primary choice", disabled: true, "aria-label": fullLabel, "aria-keyshortcuts": key, onclick: () => choose(made) };
    made.button = el("button", attributes, label, el("kbd", { "aria-hidden": "true" }, key));
    return made;
  }
  if (!levels) return [choice({ guess: true }, t("episode.yes_key"), ask.yes), choice({ guess: false }, t("episode.no_key"), ask.no)];
  const all = [true, false].flatMap((guess) => levels.map((confidence) => ({ guess, confidence })));
  return all.map((given, place) => {
    const level = t(`confidence.${given.confidence}`);
    return choice(given, String(place + 1), level, `${given.guess ? ask.yes : ask.no}: ${level}`);
  });
}

function choicesView({ ask, check, confidence_levels: levels }, choices) {
  const buttons = (guess) => choices.filter((choice) => choice.given.guess === guess).map((choice) => choice.button);
  const checkPrompt = (values) => (levels ? t("episode.check_sure", values) : t("episode.check", values));
  const side = (guess, label) => el("div", { class: "side" }, el("b", {}, label), el("div", {}, buttons(guess)));
  return [
    el("p", { class: "prompt" }, check ? checkPrompt({ choice: ask[check] }) : ask.prompt),
    levels ? el("div", { class: "sides" }, side(true, ask.yes), side(false, ask.no)) : actions(buttons(true), buttons(false)),
  ];
}

function placeOf(screen) {
  if (screen.check) return t("episode.extra");
  if (screen.drill === "repeat") return t("episode.repeat");
  if (screen.drill) return t("episode.drill", screen);
  return screen.practice ? t("episode.practice", screen) : t("episode.round", screen);
}

function episodeView(screen, visit, ending, revealed) {
  const { number, total } = screen;
  const progress = { role: "progressbar", "aria-label": t("episode.progress"), "aria-valuemax": total, "aria-valuenow": number - 1 };
  const heading = title(questionText(screen.test.question));
  heading.setAttribute("aria-describedby", "place");
  return el("section", { class: "episode", "data-turn": screen.turn, "data-confidence": !revealed && Boolean(screen.confidence_levels), "data-drill": Boolean(screen.drill) },
    el("div", { class: "progress" },
      el("span", { id: "place" }, placeOf(screen)),
      el("div", { class: "bar", ...progress }, el("div", { style: `width:${(100 * (number - 1)) / total}%` }))),
    heading,
    el("div", { class: "shown" }, screen.reminder && reminderView(screen.reminder), panels(screen, visit, revealed)),
    el("div", { class: "ending" }, ending));
}

// The reply stays in the test's panel, since it may be long or empty.
function feedbackView({ feedback, practice, part, lesson }, visit, go) {
  const { asked, card } = feedback;
  const startsStudy = asked.practice && !practice && !part && !lesson;
  const verdict = `${feedback.right ? t("feedback.predicted") : t("feedback.missed")} ${feedback.happened}`;
  const onward = { class: "primary", "data-start": true, "aria-describedby": "verdict revealed applied", onclick: go };
  const ending = [
    el("p", { class: "prompt", id: "verdict" }, verdict, startsStudy && el("small", {}, t("feedback.last"))),
    card && el("p", { class: "applied", id: "applied" },
      card.number && el("b", {}, `${t("feedback.card", card)} `), card.text, card.exception && ` ${t("feedback.exception")}`),
    actions(el("button", onward, startsStudy ? t("feedback.start") : t("feedback.next"))),
  ];
  const view = episodeView(asked, visit, ending, feedback);
  view.querySelector(".test .said").id = "revealed";
  return view;
}
