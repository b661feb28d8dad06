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

function choiceField(question, shared, problem, drafted) {
  const radio = (text, checked) => el("label", { class: "option" }, el("input", { ...shared, type: "radio", checked }), el("span", {}, text));
  const options = question.options.map((text, place) => radio(text, place === drafted));
  const inputs = options.map((option) => option.firstChild);
  // A radio button cannot be cleared, so an optional question needs a way to take a reply back.
  const skip = !question.required && radio(t("questions.skip"), false);
  const node = el("fieldset", { class: "field" }, el("legend", {}, question.text), problem, el("div", { class: question.kind === "scale" ? "scale" : null }, options), skip);
  function value() {
    const place = inputs.findIndex((input) => input.checked);
    return place < 0 ? "" : place;
  }
  return { node, inputs, value };
}
