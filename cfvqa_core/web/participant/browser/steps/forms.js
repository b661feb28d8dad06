// The screens around the episodes, and the forms that they hold.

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

STAGES.notice = (screen) => sheet(title(screen.title), el("p", {}, screen.text));

STAGES.questions = (screen, visit) => {
  const marked = (question) => (question.required ? question : { ...question, text: `${question.text} ${t("questions.optional")}` });
  return sheet(
    title(screen.when === "before" ? t("questions.before") : t("questions.after")),
    questionForm(screen.questions.map(marked), visit, (values) => visit.reply(screen, values), submitButton(t("continue"))));
};

STAGES.understanding = (screen, visit) => {
  const question = { id: "choice", kind: "choice", text: t("understanding.question"), options: screen.options, required: true };
  const send = ({ choice }) => visit.reply(screen, { choice, tries: screen.tries });
  const reread = button(t("understanding.reread"), () => visit.reread(screen), "plain");
  return sheet(
    title(t("understanding.title")),
    screen.explanation && el("p", { class: "explanation", tabindex: -1, "data-start": true }, t("understanding.wrong", screen)),
    questionForm([question], visit, send, submitButton(t("continue")), reread));
};

STAGES.comment = (screen, visit) => {
  const question = { id: "comment", kind: "text", text: t("comment.label") };
  const send = ({ comment }) => visit.send("comment", { text: comment });
  return sheet(title(t("comment.title")), questionForm([question], visit, send, submitButton(t("comment.finish"))));
};

STAGES.done = (screen) =>
  sheet(
    title(t("end.title")),
    screen.before ? el("div", { class: "scores" }, score(screen.before, t("end.before")), score(screen, t("end.after"))) : score(screen),
    el("p", {}, screen.before ? t("end.both") : t("end.text")),
    screen.guide && guideOffer(screen.guide),
    el("p", { class: "quiet" }, t("end.code")),
    el("p", { class: "code" }, screen.code),
    screen.return_link && returnLink(screen.return_link));

const score = ({ score, out_of: total }, when) => el("p", { class: "score" }, when && el("small", {}, `${when} `), t("end.score", { score, total }));

const guideOffer = ({ link }) =>
  el("p", { class: "guide" }, link ? el("a", { class: "primary", href: link, target: "_blank" }, t("end.guide")) : t("end.guide_waits"));

const returnLink = (href) => actions(el("a", { class: "primary", href, rel: "noreferrer" }, t("end.return")));

// Forms of questions. What is entered is kept as a draft, so that a reload loses nothing.

const LONGEST_TEXT = 2000;

// Each question is { id, kind, text, options, required }. `send` is given the values by id:
// a text, or the place of a choice.
function questionForm(questions, visit, send, ...buttons) {
  const draft = new Map(Object.entries(visit.draft()));
  const fields = questions.map((question, place) => field(question, `field-${place}`, draft.get(question.id)));
  const values = () => Object.fromEntries(fields.map((each) => [each.id, each.value()]));
  function onsubmit(event) {
    event.preventDefault();
    const [firstEmpty] = fields.filter((each) => !each.check());
    if (firstEmpty) firstEmpty.focus();
    else send(values());
  }
  const oninput = () => visit.keepDraft(values());
  return el("form", { novalidate: true, onsubmit, oninput }, fields.map((each) => each.node), actions(...buttons));
}

const submitButton = (label) => el("button", { type: "submit", class: "primary" }, label);

function field(question, name, drafted) {
  const problem = el("p", { class: "problem", id: `${name}-problem` });
  const shared = { name, required: question.required, "aria-describedby": problem.id };
  const { node, inputs, value } = (question.kind === "text" ? textField : choiceField)(question, shared, problem, drafted);
  function check() {
    const isMissing = question.required && String(value()).trim() === "";
    problem.textContent = isMissing ? t("questions.needed") : "";
    for (const input of inputs) input.ariaInvalid = isMissing || null;
    return !isMissing;
  }
  function focus() {
    inputs[0].focus();
    node.scrollIntoView({ block: "nearest" });
  }
  node.addEventListener("input", () => problem.textContent && check());
  return { id: question.id, node, value, check, focus };
}

function textField(question, shared, problem, drafted) {
  const box = el("textarea", { ...shared, id: shared.name, rows: 3, maxlength: LONGEST_TEXT, dir: "auto" }, drafted);
  const node = el("div", { class: "field" }, el("label", { for: box.id }, question.text), problem, box);
  return { node, inputs: [box], value: () => box.value.toWellFormed?.() ?? box.value };
}

// A scale never wraps, which would break its order. One that cannot fit in a row is a list.
function layoutOf({ kind, options }) {
  if (kind !== "scale") return null;
  if (options.length <= 7 && options.every((text) => text.length <= 2)) return "scale";
  const fitsWideRow = options.every((text) => text.split(/\s/).every((word) => word.length * options.length <= 55));
  return fitsWideRow && options.length <= 11 ? "scale wide" : null;
}

function choiceField(question, shared, problem, drafted) {
  const radio = (text, checked) => el("label", { class: "option" }, el("input", { ...shared, type: "radio", checked }), el("span", {}, text));
  const options = question.options.map((text, place) => radio(text, place === drafted));
  const inputs = options.map((option) => option.firstChild);
  // A radio button cannot be cleared, so an optional question needs a way to take a reply back.
  const skip = !question.required && radio(t("questions.skip"), false);
  const node = el("fieldset", { class: "field" }, el("legend", {}, question.text), problem, el("div", { class: layoutOf(question) }, options), skip);
  function value() {
    const place = inputs.findIndex((input) => input.checked);
    return place < 0 ? "" : place;
  }
  return { node, inputs, value };
}
