// What every screen is made of: words, plain elements and pictures.

// The page's words, which come from the catalogue's `page` tables.

let words; // { language, strings }, where strings are by language and then by key

const t = (key, values) => words.strings[words.language][key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const formatNumber = (value, style) => new Intl.NumberFormat(words.language, style).format(value);

function useLanguage(language) {
  if (language in words.strings) words.language = language;
  document.documentElement.lang = words.language;
  document.documentElement.dir = t("language.direction");
  document.title = t("name");
}

// The tables of renderers, which the files in steps/ fill, and the elements that they share.
// Focus goes to a view's title, or to its element with `data-start`.

// By a screen's stage: (screen, visit) => view.
const STAGES = {};
// By the key under which a screen carries something to read first: (screen, visit, onwardButton) => view.
const READINGS = {};

const title = (...text) => el("h1", { tabindex: -1 }, ...text);
const sheet = (...children) => el("section", { class: "sheet" }, ...children);
const actions = (...buttons) => el("div", { class: "actions" }, ...buttons);
const button = (label, onclick, kind = "primary") => el("button", { type: "button", class: kind, onclick }, label);
// A data set's questions and a model's answers are not translated.
const untranslated = (tag, text) => el(tag, { lang: "en", dir: "auto" }, text);
const questionText = (text) => el("span", { lang: "en", dir: "auto", class: text.includes("\n") ? "lines" : null }, text);

// Pictures, each with what the AI said.

function picture(panel, name) {
  return el("span", { class: "picture" }, el("img", { src: panel.image, alt: name }), outline(panel));
}

// The file that the model saw, as large as the screen allows.
function enlarged(panel, name) {
  const view = picture({ ...panel, image: `${panel.image}?full` }, name);
  view.firstChild.onload = ({ target }) => view.style.setProperty("--shape", target.naturalWidth / target.naturalHeight);
  return view;
}

// Light dashes over a dark line show on any picture.
function outline({ outline: polygons, box }) {
  if (!polygons && !box) return null;
  const [left, top, right, bottom] = box ?? [];
  const shapes = polygons ?? [[[left, top], [right, top], [right, bottom], [left, bottom]]];
  const d = shapes.map((corners) => `M${corners.join("L")}Z`).join("");
  return svgElement("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, svgElement("path", { d }), svgElement("path", { d }));
}

// A long reply scrolls, so that the pictures and the buttons stay in view.
function reply(text) {
  if (!text) return el("i", {}, t("panel.no_reply"));
  const shown = untranslated("b", text);
  if (text.length > 40) Object.assign(shown, { className: "long", tabIndex: 0 });
  return shown;
}

function said({ answer, confidence }) {
  const sure = confidence != null && t("panel.sure", { percent: formatNumber(confidence, { style: "percent" }) });
  return [
    el("div", { class: "said" }, el("span", {}, `${t("panel.says")} `, reply(answer)), sure && el("small", {}, sure)),
    sure && el("div", { class: "bar" }, el("div", { style: `width:${100 * confidence}%` })),
  ];
}

function trueAnswer({ truth }, remark) {
  return truth != null && el("div", { class: "truth" }, `${t("panel.truth")} `, untranslated("b", truth), remark && el("div", { class: "caption" }, remark));
}

function enlargeable(panel, name, visit) {
  return el("button", { class: "frame", "aria-label": t("panel.enlarge", { name }), onclick: () => visit.enlarge(panel, name) }, picture(panel, name));
}

const ownQuestion = (panel) => el("div", { class: "own-question" }, questionText(panel.question));

// `revealed` is the feedback on a practice or a drill. A drill has no original.
function panels({ original, examples, notes = [], test, reminder }, visit, revealed) {
  const one = (panel, name, kind, below) =>
    el("div", { class: `panel ${kind}` },
      el("h2", {}, name),
      panel.image && enlargeable(panel, name, visit),
      panel.question && panel.question !== test.question && ownQuestion(panel),
      below);
  const name = (index) => t("panel.example", { number: index + 1 });
  const caption = (text) => text && el("div", { class: "caption" }, text);
  const edited = revealed?.counterfactual;
  const shown = [
    original && one(original, t("panel.original"), "", said(original)),
    ...examples.map((example, index) => one(example, name(index), "", [...said(example), caption(example.caption)])),
    ...notes.map((note, index) => one(note, name(index), note.image ? "" : "words", note.text && el("p", { class: "own-text" }, note.text))),
    one(test, t("panel.test"), "test", [trueAnswer(test, (reminder ?? test).rarity), ...said(revealed ?? { answer: "?" })]),
    edited && one(edited, t("panel.edited"), "edited", [caption(t("feedback.changed", { edit: edited.caption })), ...said(edited)]),
  ].filter(Boolean);
  return el("div", { class: `panels of-${shown.length}` }, shown);
}
