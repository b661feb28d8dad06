STAGES.questions = (screen, visit) => {
  const marked = (question) => (question.required ? question : { ...question, text: `${question.text} ${t("questions.optional")}` });
  return sheet(
    title(screen.when === "before" ? t("questions.before") : t("questions.after")),
    questionForm(screen.questions.map(marked), visit, (values) => visit.reply(screen, values), submitButton(t("continue"))));
};
