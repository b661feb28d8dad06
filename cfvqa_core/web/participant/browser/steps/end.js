STAGES.done = (screen) =>
  sheet(
    title(t("end.title")),
    el("p", { class: "score" }, t("end.score", { score: screen.score, total: screen.out_of })),
    el("p", {}, t("end.text")),
    el("p", { class: "quiet" }, t("end.code")),
    el("p", { class: "code" }, screen.code),
    screen.submit ? mturkForm(screen.submit) : screen.return_link && returnLink(screen.return_link));

const returnLink = (href) => actions(el("a", { class: "primary", href, rel: "noreferrer" }, t("end.return")));

function mturkForm({ action, fields }) {
  const hidden = Object.entries(fields).map(([name, value]) => el("input", { type: "hidden", name, value }));
  return el("form", { method: "post", action }, hidden, actions(submitButton(t("end.submit"))));
}
