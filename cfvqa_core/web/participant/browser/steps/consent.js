STAGES.consent = (screen, visit) => {
  const minutes = number(screen.minutes, { style: "unit", unit: "minute", unitDisplay: "long" });
  return sheet(
    title(t("consent.title")),
    el("p", { class: "quiet" }, t("consent.length", { rounds: screen.episodes, minutes })),
    el("p", { class: "consent" }, screen.text),
    actions(
      button(t("consent.agree"), () => visit.send("join")),
      button(t("consent.decline"), () => visit.leave("decline"), "plain")));
};
