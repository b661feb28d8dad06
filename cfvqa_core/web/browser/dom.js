// Build an element. Strings become text nodes, so nobody's text can become markup.
const el = (tag, ...content) => fillElement(document.createElement(tag), ...content);
const svgElement = (tag, ...content) => fillElement(document.createElementNS("http://www.w3.org/2000/svg", tag), ...content);

function fillElement(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

// Where a pointer is within an element, as shares of its width and height.
function within(node, event) {
  const { left, top, width, height } = node.getBoundingClientRect();
  const shares = [(event.clientX - left) / width, (event.clientY - top) / height];
  return shares.map((share) => Math.min(1, Math.max(0, share)));
}
