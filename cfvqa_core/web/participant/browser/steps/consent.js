STAGES.consent = (screen, visit) => {
  const minutes = formatNumber(screen.minutes, { style: "unit", unit: "minute", unitDisplay: "long" });
  return sheet(
    title(t("consent.title")),
    el("p", { class: "quiet" }, t("consent.length", { rounds: screen.episodes, minutes })),
    el("p", { class: "own-text" }, screen.text),
    actions(
      button(t("consent.agree"), () => visit.join()),
      button(t("consent.decline"), () => visit.send("decline"), "plain")));
};
