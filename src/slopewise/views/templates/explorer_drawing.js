// The plot: its grid, the lines with their squares, and the points with their row numbers.
const byId = (id) => document.getElementById(id);
const CROWD = 60; // Above this many points, dots are small and only flagged rows are numbered.

function shape(parent, tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

function clear(svg, width, height) {
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
}

function drawGrid(layer, { x: across, y: up, width }) {
  let free = 0;
  for (const value of across.ticks) {
    const [x, half] = [across.pixel(value), widthOf([value]) / 2];
    shape(layer, "line", { class: "grid", x1: x, x2: x, y1: up.from, y2: up.to });
    if (x - half < free || x + half > width) continue;
    shape(layer, "text", { x, y: up.from + 23, "text-anchor": "middle" }, inFull(value));
    free = x + half + LETTER;
  }
  for (const value of up.ticks) {
    const y = up.pixel(value);
    shape(layer, "line", { class: "grid", x1: across.from, x2: across.to, y1: y, y2: y });
    shape(layer, "text", { x: across.from - 6, y: y + 4, "text-anchor": "end" }, inFull(value));
  }
}

// A square's area is its point's part of the loss, so a heavier point has a larger one.
function drawSquares(layer, frame, points, line) {
  const typical = sumOver(points, () => 1) / points.length;
  for (const point of points) {
    const [x, own, fitted] = [frame.x.pixel(point.x), frame.y.pixel(point.y), frame.y.pixel(heightAt(line, point.x))];
    const side = Math.abs(own - fitted) * Math.sqrt(massOf(point) / typical);
    const above = own < fitted;
    const corner = { x: above === line.slope > 0 ? x - side : x, y: above ? fitted - side : fitted };
    shape(layer, "rect", { class: "square", ...corner, width: side, height: side });
    shape(layer, "line", { class: "stem", x1: x, x2: x, y1: own, y2: fitted });
  }
}

function drawLines(layer, frame, points, lines, squared) {
  const { x: across, y: up } = frame;
  const box = { x: across.from, y: up.to, width: across.to - across.from, height: up.from - up.to };
  const clipped = shape(layer, "svg", { ...box, viewBox: Object.values(box).join(" ") });
  for (const { kind, line } of lines) {
    const group = shape(clipped, "g", { class: kind });
    if (squared) drawSquares(group, frame, points, line);
    const [y1, y2] = [across.low, across.high].map((x) => up.pixel(heightAt(line, x)));
    shape(group, "line", { class: "line", x1: across.from, x2: across.to, y1, y2 });
  }
}

function drawPoints(layer, frame, { points, handles, chosen }, leverage) {
  const dotOf = (point, r) => ({ point, cx: frame.x.pixel(point.x), cy: frame.y.pixel(point.y), r });
  const least = points.length > CROWD ? 3 : 4.5;
  const dots = points.map((point, n) => dotOf(point, least + 8 * (leverage?.[n] ?? 0)));
  for (const { point, ...circle } of [...dots, ...handles.map((handle) => dotOf(handle, 9))]) {
    shape(layer, "circle", { class: handles.includes(point) ? "handle" : "point", ...circle });
    if (point === chosen) shape(layer, "circle", { class: "ring", ...circle, r: circle.r + 3 });
  }
  drawRowNumbers(layer, frame, dots, chosen);
}

const overlap = (one, other) =>
  Math.abs(one.x - other.x) < (one.width + other.width) / 2 && Math.abs(one.y - other.y) < (one.height + other.height) / 2;

// Each goes on the first side of its dot that is free, and is left off where none is.
function drawRowNumbers(layer, frame, dots, chosen) {
  const taken = dots.map(({ cx, cy, r }) => ({ x: cx, y: cy, width: 2 * r, height: 2 * r }));
  const rank = ({ point }) => 2 * (point === chosen) + point.flagged;
  const numbered = dots.filter((dot) => dots.length <= CROWD || rank(dot)).sort((one, other) => rank(other) - rank(one));
  const isFree = (box) =>
    box.x - box.width / 2 > frame.x.from && box.x + box.width / 2 < frame.x.to && !taken.some((other) => overlap(box, other));
  for (const { point, cx, cy, r } of numbered) {
    const text = String(point.row ?? "new");
    const [width, height] = [LETTER * text.length, 12];
    const [aside, over] = [r + 5 + width / 2, r + 4 + height / 2];
    const sides = [[aside, 0], [-aside, 0], [0, -over], [0, over], [aside, -6], [aside, 6], [-aside, -6], [-aside, 6]];
    const box = sides.map(([dx, dy]) => ({ x: cx + dx, y: cy + dy, width, height })).find(isFree);
    if (!box) continue;
    taken.push(box);
    shape(layer, "text", { class: "row", x: box.x, y: box.y + 4.5, "text-anchor": "middle" }, text);
  }
}
