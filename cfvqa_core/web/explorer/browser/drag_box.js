// Drag a box on an image. Its value is [left, top, right, bottom] as shares of the image.
export default function ({ parentElement, data, setStateValue }) {
  const outline = el("i", { style: data.box ? over(data.box) : "display:none" });
  let start;
  const boxTo = (event) => {
    const [[x, y], [u, v]] = [start, within(surface, event)];
    return [Math.min(x, u), Math.min(y, v), Math.max(x, u), Math.max(y, v)];
  };
  const surface = el("div", {
    class: "surface small",
    onpointerdown: (event) => {
      surface.setPointerCapture(event.pointerId);
      start = within(surface, event);
    },
    onpointermove: (event) => start && outline.setAttribute("style", over(boxTo(event))),
    onpointerup: (event) => {
      if (start) setStateValue("box", boxTo(event));
      start = null;
    },
  }, el("img", { src: data.image, alt: "Drag a box on this image" }), outline);
  parentElement.querySelector(".surface")?.remove();
  parentElement.append(surface);
}
