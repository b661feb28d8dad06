STAGES.done = (screen) =>
  sheet(
    title(t("end.title")),
    el("p", { class: "score" }, t("end.score", { score: screen.score, total: screen.out_of })),
    el("p", {}, t("end.text")),
    el("p", { class: "quiet" }, t("end.code")),
    el("p", { class: "code" }, screen.code),
    screen.return_link && actions(el("a", { class: "primary", href: screen.return_link, rel: "noreferrer" }, t("end.return"))));
