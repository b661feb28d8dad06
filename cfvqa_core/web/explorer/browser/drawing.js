// Marks as text (see marks.py), and as shapes over a picture. Points are [x, y] shares of it.
const FAR_EDGE = 999;
const markText = (kind, shares) => kind + shares.flat().map((share) => Math.round(share * FAR_EDGE)).join(".");
const markShares = (mark) => mark.slice(1).split("~")[0].split(".").map((number) => number / FAR_EDGE);
const pairs = (shares) => shares.flatMap((share, at) => (at % 2 ? [] : [[share, shares[at + 1]]]));

// By the even-odd rule, since an outline has a polygon for each piece and for each hole.
function covers(polygons, [x, y]) {
  const crosses = ([x1, y1], [x2, y2]) => y1 > y !== y2 > y && x < x1 + ((x2 - x1) * (y - y1)) / (y2 - y1);
  const crossings = polygons.flatMap((corners) => corners.filter((corner, at) => crosses(corner, corners.at(at - 1))));
  return crossings.length % 2 === 1;
}

// Shapes for an SVG whose view box is the picture's [width, height].
function shapesOn([width, height]) {
  const longSide = Math.max(width, height);
  const line = (points) => `M${points.map(([x, y]) => `${x * width},${y * height}`).join("L")}`;
  const area = (polygons, name = "") => svgElement("path", { class: name, d: polygons.map((corners) => `${line(corners)}Z`).join("") });
  const circle = ([x, y], radius, name) => svgElement("circle", { class: name, cx: x * width, cy: y * height, r: radius * longSide });

  // What a stroke or a box covers, which needs no word from the server.
  function drawn(mark) {
    const shares = markShares(mark);
    if (mark[0] === "b") {
      const points = pairs(shares.slice(1));
      return svgElement("path", { class: "stroke", d: line([points[0], ...points]), "stroke-width": 2 * shares[0] * longSide });
    }
    const [left, top, right, bottom] = shares;
    return mark[0] === "r" && area([[[left, top], [right, top], [right, bottom], [left, bottom]]]);
  }

  return { area, circle, drawn };
}
