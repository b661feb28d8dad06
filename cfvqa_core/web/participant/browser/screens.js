// What each screen looks like. These functions only build elements.

const title = (text) => el("h1", { tabindex: -1 }, text);
const sheet = (...children) => el("section", { class: "sheet" }, ...children);
const actions = (...buttons) => el("div", { class: "actions" }, ...buttons);
const button = (label, onclick, kind = "primary") => el("button", { class: kind, onclick }, label);

function picture(panel, name) {
  const outline = panel.box && el("i", { style: over(panel.box) });
  return el("span", { class: "picture" }, el("img", { src: panel.image, alt: name }), outline);
}

function said({ answer, confidence }) {
  const sure = confidence != null && `${Math.round(100 * confidence)}% sure`;
  return [
    el("div", { class: "said" }, el("span", {}, "AI says ", el("b", {}, answer)), sure && el("small", {}, sure)),
    sure && el("div", { class: "bar" }, el("div", { style: `width:${100 * confidence}%` })),
  ];
}

function panels({ original, examples, test }, enlarge, revealed) {
  const one = (panel, name, kind, below) =>
    el("div", { class: `panel ${kind}` },
      el("h2", {}, name),
      el("button", { class: "frame", "aria-label": `Enlarge: ${name}`, onclick: () => enlarge(panel, name) },
        picture(panel, name)),
      panel.question !== original.question && el("div", { class: "own-question" }, panel.question),
      below);
  const truth = test.truth != null && el("div", { class: "said" }, el("span", {}, "True answer ", el("b", {}, test.truth)));
  return el("div", { class: `panels of-${examples.length + 2}` },
    one(original, "Original", "", said(original)),
    examples.map((panel, index) => one(panel, `Example ${index + 1}`, "", said(panel))),
    one(test, "Test", "test", [truth, ...said(revealed ?? { answer: "?" })]));
}

function consentScreen(screen, agree, decline) {
  return sheet(
    title("Can you predict an AI?"),
    el("p", { class: "quiet" }, `${screen.episodes} short rounds, about ${screen.minutes} minutes. No expertise needed.`),
    el("p", { class: "consent" }, screen.text),
    actions(button("I agree, start", agree), button("No thanks", decline, "plain")));
}

function introductionScreen(screen, enlarge, go) {
  const { introduction } = screen;
  const part = introduction.parts > 1 && `Part ${introduction.part} of ${introduction.parts}`;
  const bar = introduction.original.confidence != null ? " The bar shows how sure it is." : "";
  const steps = [`An AI is asked a question about a picture. It is not always right.${bar}`, introduction.about_examples, screen.ask.how];
  return el("section", { class: "introduction" },
    title(screen.practice ? ["How it works", part].filter(Boolean).join(" · ") : part),
    el("ol", {}, steps.filter(Boolean).map((text) => el("li", {}, text))),
    el("p", { class: "question" }, introduction.original.question),
    panels(introduction, enlarge),
    actions(button(screen.practice ? "Try two practice rounds" : "Continue", go)));
}

function episodeScreen(screen, enlarge, ending, revealed) {
  const { number, total } = screen;
  const progress = { role: "progressbar", "aria-label": "Progress", "aria-valuemax": total, "aria-valuenow": number - 1 };
  return el("section", { class: "episode", "data-turn": screen.turn },
    el("div", { class: "progress" },
      el("span", {}, `${screen.practice ? "Practice" : "Round"} ${number} of ${total}`),
      el("div", { class: "bar", ...progress }, el("div", { style: `width:${(100 * (number - 1)) / total}%` }))),
    title(screen.original.question),
    panels(screen, enlarge, revealed),
    el("div", { class: "ending" }, ending));
}

function choices(screen, choose) {
  const choice = (guess, label, key) =>
    el("button", { class: "primary choice", disabled: true, onclick: (event) => event.detail < 2 && choose(guess) },
      label, el("kbd", { "aria-hidden": "true" }, key));
  const check = screen.check && `Attention check: please choose “${screen.ask[screen.check]}”.`;
  return [
    el("p", { class: "prompt" }, check || screen.ask.prompt),
    actions(choice(true, screen.ask.yes, "Y"), choice(false, screen.ask.no, "N")),
  ];
}

function verdict(screen, feedback, go) {
  const last = screen.number === screen.total;
  const text = `${feedback.right ? "✓ Well predicted." : "✗ Not this time."} The AI said “${feedback.answer}”.`;
  return [
    el("p", { class: "prompt", role: "status" }, text, last && el("small", {}, "From here on, your score comes at the end.")),
    actions(button(last ? "Start the study" : "Next", go)),
  ];
}

function commentScreen(send) {
  const box = el("textarea", { id: "comment", rows: 4, maxlength: 2000 });
  return sheet(
    title("That was the last round"),
    el("label", { for: "comment" }, "Anything to tell us, such as how you decided? This is optional."),
    box,
    actions(button("Finish and see my score", () => send(box.value))));
}

function doneScreen(screen) {
  return sheet(
    title("Thank you!"),
    el("p", { class: "score" }, `${screen.score} of ${screen.out_of}`),
    el("p", {}, "of your predictions were right. Guessing would get about half. Your answers are saved."),
    el("p", { class: "quiet" }, "Your completion code"),
    el("p", { class: "code" }, screen.code),
    screen.return_link && actions(el("a", { class: "primary", href: screen.return_link, rel: "noreferrer" }, "Return to finish")));
}

const noticeScreen = (screen) => sheet(title(screen.title), el("p", {}, screen.text));
