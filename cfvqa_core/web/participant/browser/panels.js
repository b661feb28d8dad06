// An episode's pictures, each with what the AI said.

function picture(panel, name) {
  const outline = panel.box && el("i", { style: over(panel.box) });
  return el("span", { class: "picture" }, el("img", { src: panel.image, alt: name }), outline);
}

function said({ answer, confidence }) {
  const sure = confidence != null && t("panel.sure", { percent: number(confidence, { style: "percent" }) });
  return [
    el("div", { class: "said" }, el("span", {}, `${t("panel.says")} `, el("b", {}, answer)), sure && el("small", {}, sure)),
    sure && el("div", { class: "bar" }, el("div", { style: `width:${100 * confidence}%` })),
  ];
}

function panels({ original, examples, test }, enlarge, revealed) {
  const one = (panel, name, kind, below) =>
    el("div", { class: `panel ${kind}` },
      el("h2", {}, name),
      el("button", { class: "frame", "aria-label": t("panel.enlarge", { name }), onclick: () => enlarge(panel, name) },
        picture(panel, name)),
      panel.question !== original.question && el("div", { class: "own-question" }, panel.question),
      below);
  const truth = test.truth != null && el("div", { class: "said" }, el("span", {}, `${t("panel.truth")} `, el("b", {}, test.truth)));
  return el("div", { class: `panels of-${examples.length + 2}` },
    one(original, t("panel.original"), "", said(original)),
    examples.map((panel, index) => one(panel, t("panel.example", { number: index + 1 }), "", said(panel))),
    one(test, t("panel.test"), "test", [truth, ...said(revealed ?? { answer: "?" })]));
}
