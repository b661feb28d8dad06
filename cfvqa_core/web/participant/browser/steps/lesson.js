READINGS.lesson = ({ lesson }, visit, onward) => {
  if (!lesson.cards.length) return sheet(title(t("lesson.title")), el("p", {}, lesson.ending), actions(onward));
  const example = (panel, index) =>
    el("div", { class: "panel" },
      enlargeable(panel, t("panel.example", { number: index + 1 }), visit),
      ownQuestion(panel),
      trueAnswer(panel),
      said(panel));
  const card = ({ text, examples }, index) =>
    el("li", {}, el("h2", {}, `${index + 1}. ${text}`), el("div", { class: "pair" }, examples.map(example)));
  return el("section", { class: "lesson" },
    title(t("lesson.title")),
    el("p", {}, t("lesson.how")),
    el("ol", { class: "cards" }, lesson.cards.map(card)),
    el("p", { class: "prompt" }, lesson.ending),
    actions(onward));
};

function reminderView({ rules, ending }) {
  return el("div", { class: "reminder" },
    el("h2", {}, t("lesson.reminder")),
    el("ol", {}, rules.map((text) => el("li", {}, text))),
    el("p", {}, ending));
}
