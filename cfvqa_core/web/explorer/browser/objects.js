// The detected objects arrive after the picture, so they come in a component of their own.
// The canvas fills its element with their buttons.
export default function ({ parentElement, data }) {
  const list = parentElement.querySelector(".objects") ?? parentElement.appendChild(el("div", { class: "objects" }));
  window.cfvqaObjects = { ...data, list };
  window.dispatchEvent(new Event("cfvqa-objects"));
}
