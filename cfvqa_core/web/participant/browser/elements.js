// The tables of renderers, which the files in steps/ fill, and the elements that they share.

// By a screen's stage: (screen, visit) => element.
const STAGES = {};
// By the key under which a screen carries something to read first: (screen, visit, onward) => element.
const READINGS = {};

const title = (text) => el("h1", { tabindex: -1 }, text);
const sheet = (...children) => el("section", { class: "sheet" }, ...children);
const actions = (...buttons) => el("div", { class: "actions" }, ...buttons);
const button = (label, onclick, kind = "primary") => el("button", { class: kind, onclick }, label);
