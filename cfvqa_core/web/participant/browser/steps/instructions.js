READINGS.introduction = ({ introduction, ask }, visit, onward) => {
  const heading = [introduction.part === 1 && t("introduction.title"), introduction.parts > 1 && t("introduction.part", introduction)];
  const first = [t("introduction.original"), introduction.original.confidence != null && t("introduction.bar")];
  const points = [first.filter(Boolean).join(" "), introduction.about_examples, ask.how];
  return el("section", { class: "introduction" },
    title(heading.filter(Boolean).join(" · ")),
    el("ol", {}, points.filter(Boolean).map((text) => el("li", {}, text))),
    el("p", { class: "question" }, introduction.original.question),
    panels(introduction, visit.enlarge),
    actions(onward));
};
