READINGS.instructions = ({ instructions }, visit, onward) =>
  sheet(title(t("instructions.title")), el("p", { class: "own-text" }, instructions.text), actions(onward));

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
    el("p", { class: "question" }, untranslated("span", original.question)),
    panels(introduction, visit),
    el("p", { class: "hint" }, joined([isOutlined && t("introduction.outline"), t("introduction.enlarge")])),
    actions(onward));
};
