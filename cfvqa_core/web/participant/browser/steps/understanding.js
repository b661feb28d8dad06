STAGES.understanding = (screen, visit) => {
  const question = { id: "choice", kind: "choice", text: t("understanding.question"), options: screen.options, required: true };
  const send = ({ choice }) => visit.reply(screen, { choice, tries: screen.tries });
  const reread = button(t("understanding.reread"), () => visit.reread(screen), "plain");
  return sheet(
    title(t("understanding.title")),
    screen.explanation && el("p", { class: "explanation", tabindex: -1, "data-start": true }, t("understanding.wrong", screen)),
    questionForm([question], visit, send, submitButton(t("continue")), reread));
};
