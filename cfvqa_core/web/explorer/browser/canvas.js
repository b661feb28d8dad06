// Mark a picture. Marks show at once, and the server answers with the outline of each.
const TOOLS = {
  object: ["Object", "Click an object to choose it, and again to let it go. Drag to brush."],
  brush: ["Brush", "Paint over any part."],
  box: ["Box", "Drag a box."],
  leave: ["Leave out", "Click a part that does not belong to a chosen object."],
};
const KEYS = "Arrow keys move, Space marks, and Shift with the arrows drags.";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEP = 0.025;
const LEAST_DRAG = 0.015;
const MOST_MARKS = 80, MOST_CHARACTERS = 6000; // as in marks.py

export default function ({ parentElement, data, setStateValue }) {
  parentElement.canvas ??= makeCanvas(parentElement);
  return parentElement.canvas.update(data, setStateValue);
}

function makeCanvas(parent) {
  let data, setStateValue;
  let marks = [], earlier = [], awaited; // `awaited` is the id of marks that the server has yet to take
  let tool = "object", cursor, drag, notice = "";
  let nameButtons = [], pointedName;
  let held; // the key of a button that was pressed before the server had the marks

  const objects = () => (window.cfvqaObjects?.picture === data.picture ? window.cfvqaObjects.objects : []);
  const objectAt = (point) => objects().find((each) => covers(each.outline, point));
  const outlineOf = (mark) => data.outlines[mark] ?? (mark[0] === "o" ? objectAt(markShares(mark))?.outline : null);
  const markAt = (point) => marks.findLast((mark) => covers(outlineOf(mark) ?? [], point));
  const marksOn = (object) => marks.filter((mark) => mark[0] === "o" && objectAt(markShares(mark)) === object);
  const named = (name) => objects().filter((each) => each.name === name);
  const unchosen = (name) => named(name).filter((each) => !marksOn(each).length);
  const isChosen = (name) => !unchosen(name).length;
  const radius = () => brush.value / FAR_EDGE;
  const apart = ([x, y], [u, v]) => Math.hypot(x - u, y - v);

  function send(next, undoable = true) {
    if (next.length > MOST_MARKS || next.join("_").length > MOST_CHARACTERS) {
      notice = "There is no room for more marks. Undo some, and use a wider brush.";
      return draw();
    }
    if (undoable) earlier.push(marks);
    [marks, awaited, notice] = [next, String(Math.random()), ""];
    setStateValue("sent", { id: awaited, picture: data.picture, marks: marks.join("_") });
    draw();
  }

  // A mark keeps the edit that it was made for, so that edits add up.
  const add = (...added) => send([...marks, ...added.map((mark) => (data.edit ? `${mark}~${data.edit}` : mark))]);
  const without = (gone) => marks.filter((mark) => !gone.includes(mark));
  const undo = () => (earlier.length || marks.length) && send(earlier.pop() ?? marks.slice(0, -1), false);

  function tap(point) {
    if (tool === "brush") add(markText("b", [radius(), point]));
    if (tool === "leave") send([...marks, markText("l", point)]);
    if (tool === "object") markAt(point) ? send(without([markAt(point)])) : add(markText("o", point));
  }

  // The mark that the drag so far would make, or nothing while it is still a tap.
  function dragged() {
    if (!drag?.some((point) => apart(point, drag[0]) > LEAST_DRAG) || tool === "leave") return null;
    return tool === "box" ? markText("r", [drag[0], cursor]) : markText("b", [radius(), ...drag, cursor]);
  }

  function moveTo(point) {
    cursor = point;
    if (drag && apart(point, drag.at(-1)) > LEAST_DRAG) drag.push(point);
    draw();
  }

  function release() {
    const [mark, start] = [dragged(), drag?.[0]];
    drag = null;
    if (mark) add(mark);
    else if (start) tap(start);
  }

  function press(event) {
    if (event.button) return;
    event.preventDefault(); // the focus stays off the picture, so the page's shortcuts go on working
    document.activeElement?.blur();
    surface.setPointerCapture(event.pointerId);
    drag = [(cursor = within(surface, event))];
  }

  function leave() {
    drag = cursor = null;
    draw();
  }

  function type(event) {
    const from = cursor ?? [0.5, 0.5];
    if (event.key in ARROWS) {
      if (event.shiftKey) drag ??= [from];
      moveTo(from.map((share, axis) => Math.min(1, Math.max(0, share + KEY_STEP * ARROWS[event.key][axis]))));
    } else if (event.key === " " || (event.key === "Enter" && !data.shortcuts.Enter)) {
      if (!event.repeat) tap(from);
    } else return;
    event.preventDefault();
  }

  function shortcut(event) {
    const target = event.composedPath()[0];
    if (event.defaultPrevented || event.repeat || target.closest?.("input, textarea, [role=dialog]")) return;
    if (event.ctrlKey || event.metaKey) return event.key === "z" && undo();
    if (event.altKey || target.closest?.("button, a") || !data.shortcuts[event.key]) return;
    pageButton(data.shortcuts[event.key])?.click();
  }

  const pageButton = (key) => document.querySelector(`.st-key-${key} button`);

  // A press that overtook the last stroke would save or leave without it.
  function holdPress(event) {
    const key = Object.values(data.shortcuts).find((each) => pageButton(each)?.contains(event.target));
    if (!key) return;
    if (dragged()) release();
    if (!awaited) return;
    held = key;
    send(marks, false); // again, since a server that was away never had them
    event.stopPropagation();
  }

  const toolButtons = Object.entries(TOOLS).map(([name, [label, title]]) =>
    el("button", { "data-tool": name, title, onclick: () => ((tool = name), draw()) }, label));
  const brush = el("input", { type: "range", min: 10, max: 120, value: 40, "aria-label": "Brush size", title: "Brush size" });
  const undoButton = el("button", { class: "quiet", onclick: undo }, "Undo");
  const clearButton = el("button", { class: "quiet", onclick: () => send([]) }, "Clear");
  const [picture, overlay] = [el("img", { alt: "" }), svgElement("svg", { "aria-hidden": "true" })];
  const label = el("div", { class: "label", role: "status" });
  const surface = el("div", {
    class: "surface", tabindex: 0, role: "application", "aria-label": `The picture to mark. ${KEYS}`,
    onpointerdown: press,
    onpointermove: (event) => moveTo(within(surface, event)),
    onpointerup: release,
    onpointercancel: leave,
    onpointerleave: leave,
    onfocus: () => moveTo([0.5, 0.5]),
    onblur: leave,
    onkeydown: type,
    onkeyup: (event) => event.key === "Shift" && release(),
  }, picture, overlay, label, el("div", { class: "keys" }, KEYS));
  parent.append(el("div", { class: "canvas" },
    el("div", { class: "toolbar" },
      el("div", { class: "tools", role: "group", "aria-label": "Tool" }, toolButtons),
      brush, el("div", { class: "history" }, undoButton, clearButton)),
    el("div", { class: "stage" }, surface)));

  function draw() {
    const { area, circle, drawn } = shapesOn(data.size);
    const chosen = [...marks, dragged()].filter(Boolean);
    const underCursor = tool === "object" && cursor && !dragged() && objectAt(cursor);
    const hovered = underCursor ? [underCursor] : named(pointedName);
    const brushing = tool === "brush" || (tool === "object" && dragged());
    const clicks = marks.filter((mark) => "opl".includes(mark[0]));
    overlay.replaceChildren(...[
      svgElement("g", { class: "chosen" }, chosen.map((mark) => drawn(mark) || area(outlineOf(mark) ?? []))),
      !awaited && area(data.edge, "edge"),
      ...hovered.map((each) => area(each.outline, "hovered")),
      ...clicks.map((mark) => circle(markShares(mark), 0.009, `click ${mark[0]} ${awaited && !data.outlines[mark] ? "awaited" : ""}`)),
      cursor && circle(cursor, brushing ? radius() : 0.014, brushing ? "cursor brushing" : "cursor"),
    ].filter(Boolean));
    const words = notice || hovered[0]?.name || "";
    if (label.textContent !== words) label.textContent = words;
    surface.dataset.tool = tool;
    brush.hidden = tool !== "brush";
    toolButtons.forEach((button) => button.setAttribute("aria-pressed", button.dataset.tool === tool));
    undoButton.disabled = !marks.length && !earlier.length;
    clearButton.disabled = !marks.length;
    nameButtons.forEach((button) => button.setAttribute("aria-pressed", isChosen(button.dataset.name)));
  }

  // One button for each name, which chooses all the objects that have it.
  function nameButton(name) {
    const point = (at) => () => ((pointedName = at), draw());
    const choose = () => (isChosen(name) ? send(without(named(name).flatMap(marksOn))) : add(...unchosen(name).map((each) => each.mark)));
    const count = named(name).length;
    return el("button", {
      "data-name": name, onclick: choose,
      onpointerenter: point(name), onfocus: point(name), onpointerleave: point(null), onblur: point(null),
    }, count > 1 ? `${name} \u00d7 ${count}` : name);
  }

  function listObjects() {
    const { list, picture: listed } = window.cfvqaObjects ?? {};
    if (listed !== data.picture) {
      list?.replaceChildren();
    } else if (!nameButtons.length || !list.contains(nameButtons[0])) {
      nameButtons = [...new Set(objects().map((each) => each.name).reverse())].map(nameButton);
      const heading = nameButtons.length ? "Found:" : "No object was recognised, but a click still finds an outline.";
      list.replaceChildren(el("span", {}, heading), ...nameButtons);
    }
    draw();
  }

  function update(latest, setState) {
    const isNewPicture = latest.picture !== data?.picture;
    [data, setStateValue] = [latest, setState];
    if (isNewPicture) {
      [marks, earlier, nameButtons, awaited, drag, pointedName] = [[], [], [], null, null, null];
      held = null;
      picture.src = data.image;
      overlay.setAttribute("viewBox", `0 0 ${data.size.join(" ")}`);
      surface.style.setProperty("--ratio", data.size[0] / data.size[1]);
    }
    if (!awaited || awaited === data.taken) {
      if (!awaited && !isNewPicture && data.marks !== marks.join("_")) earlier.push(marks);
      [marks, awaited] = [data.marks.split("_").filter(Boolean), null];
    }
    listObjects();
    const listening = new AbortController();
    window.addEventListener("keydown", shortcut, { signal: listening.signal });
    window.addEventListener("click", holdPress, { signal: listening.signal, capture: true });
    if (held && !awaited) {
      const key = held;
      held = null;
      setTimeout(() => pageButton(key)?.click());
    }
    window.addEventListener("cfvqa-objects", listObjects, { signal: listening.signal });
    return () => listening.abort();
  }

  return { update };
}
