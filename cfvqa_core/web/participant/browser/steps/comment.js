STAGES.comment = (screen, visit) => {
  const box = el("textarea", { id: "comment", rows: 4, maxlength: 2000 });
  return sheet(
    title(t("comment.title")),
    el("label", { for: "comment" }, t("comment.label")),
    box,
    actions(button(t("comment.finish"), () => visit.send("comment", { text: box.value.toWellFormed?.() ?? box.value }))));
};
