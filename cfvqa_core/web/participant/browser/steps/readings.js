// What is only read: the instructions and the lesson.

READINGS.instructions = ({ instructions }, visit, onward) =>
  sheet(title(t("instructions.title")), el("p", { class: "own-text" }, instructions.text), actions(onward));

READINGS.part = ({ part }, visit, onward) => sheet(title(part.title), el("p", {}, part.text), actions(onward));

READINGS.introduction = ({ introduction, ask, confidence_levels: levels }, visit, onward) => {
  const { part, parts, original, examples, test } = introduction;
  const joined = (texts, between = " ") => texts.filter(Boolean).join(between);
  const points = [
    joined([t("introduction.original"), original.confidence != null && t("introduction.bar")]),
    introduction.about_examples,
    joined([ask.how, levels && t("introduction.confidence")]),
  ];
  const isOutlined = [...examples, test].some((panel) => panel.box || panel.outline);
  return el("section", { class: "introduction" },
    title(joined([part === 1 && t("introduction.title"), parts > 1 && t("introduction.part", introduction)], " · ")),
    el("ol", {}, points.filter(Boolean).map((text) => el("li", {}, text))),
    el("p", { class: "question" }, questionText(original.question)),
    panels(introduction, visit),
    el("p", { class: "hint" }, joined([isOutlined && t("introduction.outline"), t("introduction.enlarge")])),
    actions(onward));
};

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
    el("p", {}, lesson.drilled ? t("lesson.how_drilled") : t("lesson.how")),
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
