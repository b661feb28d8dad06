// Paint where one must look. The map is the paint's opacity, on a small transparent canvas.
const MAP_SIDE = 192;

export default function ({ parentElement, data, setTriggerValue }) {
  const old = parentElement.querySelector(".tool");
  if (old?.dataset.item === data.item && !old.dataset.sent) return; // keep the strokes so far
  const canvas = el("canvas");
  const paint = canvas.getContext("2d");
  const size = el("input", { type: "range", min: 6, max: 45, value: old?.querySelector("input").value ?? 20 });
  let last;

  function stroke(event) {
    const [across, down] = within(canvas, event);
    const [x, y, radius] = [across * canvas.width, down * canvas.height, Number(size.value)];
    const [fromX, fromY] = last ?? [x, y];
    const dabs = Math.max(1, Math.ceil(Math.hypot(x - fromX, y - fromY) / (radius / 4)));
    for (let dab = 1; dab <= dabs; dab++) {
      const at = [fromX + ((x - fromX) * dab) / dabs, fromY + ((y - fromY) * dab) / dabs];
      paint.fillStyle = paint.createRadialGradient(...at, radius / 3, ...at, radius);
      paint.fillStyle.addColorStop(0, "#00e5ffb0");
      paint.fillStyle.addColorStop(1, "#00e5ff00");
      paint.fillRect(0, 0, canvas.width, canvas.height);
    }
    last = [x, y];
    save.disabled = false;
  }

  function finish(result) {
    if (tool.dataset.sent) return;
    tool.dataset.sent = "yes";
    setTriggerValue("done", { item: data.item, ...result });
  }

  function clear() {
    paint.clearRect(0, 0, canvas.width, canvas.height);
    save.disabled = true;
  }

  function fit({ target: { naturalWidth: width, naturalHeight: height, style } }) {
    style.width = `${(58 * width) / height}vh`;
    const scale = MAP_SIDE / Math.max(width, height);
    [canvas.width, canvas.height] = [Math.ceil(width * scale), Math.ceil(height * scale)];
  }

  const save = el("button", { class: "primary", disabled: true, onclick: () => finish({ png: canvas.toDataURL() }) }, "Save and next");
  const back = el("button", { onclick: () => finish({ move: -1 }) }, "Back");
  const skip = el("button", { onclick: () => finish({ move: 1 }) }, "Skip");
  const tool = el("div", { class: "tool", "data-item": data.item },
    el("div", {
      class: "surface",
      onpointerdown: (event) => (event.currentTarget.setPointerCapture(event.pointerId), stroke(event)),
      onpointermove: (event) => last && stroke(event),
      onlostpointercapture: () => (last = null),
    }, el("img", { src: data.image, alt: "Paint on this image", onload: fit }), canvas),
    el("div", { class: "controls" }, save, back, skip, el("button", { onclick: clear }, "Clear"), el("label", {}, "Brush", size)));
  old?.remove();
  parentElement.append(tool);

  window.onkeydown = (event) => {
    if (!tool.isConnected || event.repeat || event.composedPath()[0].matches("input, textarea, button")) return;
    ({ Enter: save, ArrowLeft: back, ArrowRight: skip })[event.key]?.click();
  };
}
