// A practice, an episode or an attention check.

// A second click or key press this soon after an episode shows was meant for the one before.
const SETTLE_MS = 400;
const LONGEST_MS = 86400000;
let preloaded;

STAGES.step = (screen, visit) => {
  let choose;
  const view = episodeView(screen, visit, choices(screen, (guess) => choose?.(guess)));
  const buttons = [...view.querySelectorAll(".choice")];
  const keys = { y: true, arrowleft: true, n: false, arrowright: false };
  view.onShortcut = (key) => key in keys && choose?.(keys[key]);
  view.classList.add("loading");

  async function takeAnswer() {
    const trouble = t("connection.no_pictures");
    await Promise.all([...view.querySelectorAll("img")].map((image) => loaded(image, () => visit.say(trouble))));
    visit.unsay(trouble);
    view.classList.remove("loading");
    await new Promise(requestAnimationFrame);
    const shown = performance.now();
    preloaded = screen.preload.map((src) => el("img", { src }));
    await pause(SETTLE_MS);
    for (const each of buttons) each.disabled = false;
    choose = (guess) => {
      if (visit.isBusy()) return;
      choose = null;
      for (const each of buttons) each.disabled = true;
      buttons[guess ? 0 : 1].classList.add("chosen");
      visit.answer(screen, { turn: screen.turn, guess, ms: Math.min(Math.round(performance.now() - shown), LONGEST_MS) });
    };
  }

  takeAnswer();
  return view;
};

function episodeView(screen, visit, ending, revealed) {
  const { number, total } = screen;
  const progress = { role: "progressbar", "aria-label": t("episode.progress"), "aria-valuemax": total, "aria-valuenow": number - 1 };
  return el("section", { class: "episode", "data-turn": screen.turn },
    el("div", { class: "progress" },
      el("span", {}, screen.practice ? t("episode.practice", screen) : t("episode.round", screen)),
      el("div", { class: "bar", ...progress }, el("div", { style: `width:${(100 * (number - 1)) / total}%` }))),
    title(screen.original.question),
    panels(screen, visit.enlarge, revealed),
    el("div", { class: "ending" }, ending));
}

function choices(screen, choose) {
  const choice = (guess, label, key) =>
    el("button", { class: "primary choice", disabled: true, onclick: (event) => event.detail < 2 && choose(guess) },
      label, el("kbd", { "aria-hidden": "true" }, key));
  const check = screen.check && t("episode.check", { choice: screen.ask[screen.check] });
  return [
    el("p", { class: "prompt" }, check || screen.ask.prompt),
    actions(choice(true, screen.ask.yes, t("episode.yes_key")), choice(false, screen.ask.no, t("episode.no_key"))),
  ];
}

function feedbackView(screen, visit, feedback, go) {
  const last = screen.number === screen.total;
  const text = feedback.right ? t("feedback.right", feedback) : t("feedback.wrong", feedback);
  const ending = [
    el("p", { class: "prompt", role: "status" }, text, last && el("small", {}, t("feedback.last"))),
    actions(button(last ? t("feedback.start") : t("feedback.next"), go)),
  ];
  return episodeView(screen, visit, ending, feedback);
}
