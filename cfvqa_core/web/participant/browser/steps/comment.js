STAGES.comment = (screen, visit) => {
  const question = { id: "comment", kind: "text", text: t("comment.label") };
  const send = ({ comment }) => visit.send("comment", { text: comment });
  return sheet(title(t("comment.title")), questionForm([question], visit, send, submitButton(t("comment.finish"))));
};
