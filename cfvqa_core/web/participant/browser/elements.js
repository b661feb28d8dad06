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
