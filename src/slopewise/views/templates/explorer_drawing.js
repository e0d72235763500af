const byId = (id) => document.getElementById(id);
const short = (value, digits = 3) => String(Number(value.toPrecision(digits)));
const FRAME = { left: 62, right: 548, top: 10, bottom: 392 };

function shape(parent, tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

// An axis with room to drag into, and a round step that points snap to.
function axisFor(values, from, to, room) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const span = most - least || Math.abs(most) || 1;
  const [low, high] = [least - room * span, most + room * span];
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const tick = power * [5, 2, 1].find((size) => (high - low) / (size * power) >= 4 || size === 1);
  const step = 10 ** Math.floor(Math.log10((high - low) / 50));
  const snap = (value) => Number((Math.round(value / step) * step).toPrecision(14));
  const ticks = [];
  for (let n = Math.ceil(low / tick); n * tick <= high && ticks.length < 20; n++) ticks.push(n * tick);
  return {
    low, high, step, ticks,
    pixel: (value) => from + ((value - low) / (high - low)) * (to - from),
    value: (pixel) => low + ((pixel - from) / (to - from)) * (high - low),
    place: (value) => snap(Math.min(high - step, Math.max(low + step, value))),
  };
}

function drawFrame(plot, { across, up, start }) {
  const { left, right, top, bottom } = FRAME;
  plot.replaceChildren();
  for (const value of across.ticks) {
    const x = across.pixel(value);
    shape(plot, "line", { class: "grid", x1: x, x2: x, y1: top, y2: bottom });
    shape(plot, "text", { x, y: bottom + 18, "text-anchor": "middle" }, short(value, 12));
  }
  for (const value of up.ticks) {
    const y = up.pixel(value);
    shape(plot, "line", { class: "grid", x1: left, x2: right, y1: y, y2: y });
    shape(plot, "text", { x: left - 6, y: y + 4, "text-anchor": "end" }, short(value, 12));
  }
  shape(plot, "text", { x: (left + right) / 2, y: bottom + 40, "text-anchor": "middle" }, start.x_label);
  shape(plot, "text", { transform: `translate(12 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle" }, start.y_label);
  const [width, height] = [right - left, bottom - top];
  const window = { x: left, y: top, width, height, viewBox: `${left} ${top} ${width} ${height}` };
  return { lines: shape(plot, "svg", window), points: shape(plot, "g", {}), handles: shape(plot, "g", {}) };
}

function drawLines(layer, { across, up, points }, lines, squared) {
  layer.replaceChildren();
  for (const [x, y] of squared ? points : []) {
    const [own, fitted] = [up.pixel(y), up.pixel(heightAt(squared, x))];
    const side = Math.abs(own - fitted);
    const left = across.pixel(x) - ((own < fitted) === (squared.slope > 0) ? side : 0);
    shape(layer, "rect", { class: "square", x: left, y: Math.min(own, fitted), width: side, height: side });
  }
  for (const [name, line] of Object.entries(lines)) {
    if (!line) continue;
    const [y1, y2] = [across.low, across.high].map((x) => up.pixel(heightAt(line, x)));
    shape(layer, "line", { class: name, x1: FRAME.left, x2: FRAME.right, y1, y2 });
  }
}

// The circles are kept, not drawn anew, so that a drag or the keyboard's focus stays with them.
function drawMovable(layer, { across, up }, kind, places, radius) {
  while (layer.children.length > places.length) layer.lastChild.remove();
  places.forEach(([x, y], n) => {
    const node = layer.children[n] ?? shape(layer, "circle", { class: kind, tabindex: 0, role: "button", "data-place": n });
    const attributes = { cx: across.pixel(x), cy: up.pixel(y), r: radius(n), "aria-label": `${kind} ${n + 1} at ${x}, ${y}` };
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  });
}

function drawResiduals(svg, { across, points }, line) {
  svg.replaceChildren();
  if (!line) return;
  const misses = points.map(([x, y]) => y - heightAt(line, x));
  const rounding = 1e-12 * Math.max(...points.map(([, y]) => Math.abs(y)));
  const largest = Math.max(...misses.map(Math.abs));
  const reach = largest > rounding ? largest : 1;
  shape(svg, "text", { x: 0, y: 12 }, "Residuals (observed − fitted) against x");
  shape(svg, "line", { class: "zero", x1: 50, x2: 355, y1: 95, y2: 95 });
  for (const side of [-1, 0, 1]) {
    shape(svg, "text", { x: 44, y: 99 - 62 * side, "text-anchor": "end" }, short(side * reach, 2));
  }
  points.forEach(([x], n) => {
    const cx = 50 + (305 * (x - across.low)) / (across.high - across.low);
    shape(svg, "circle", { class: "dot", cx, cy: 95 - (62 * misses[n]) / reach, r: points.length > 60 ? 2 : 4 });
  });
}

function drawAreas(svg, areas) {
  svg.replaceChildren();
  const largest = Math.max(...areas.map(({ loss }) => loss)) || 1;
  shape(svg, "text", { x: 0, y: 12 }, "Sum of squared errors, as an area");
  areas.forEach(({ name, loss, fill }, n) => {
    const side = Math.max(1, 80 * Math.sqrt(loss / largest));
    shape(svg, "rect", { x: 122 * n, y: 102 - side, width: side, height: side, fill, opacity: 0.75 });
    shape(svg, "text", { x: 122 * n, y: 118 }, name);
    shape(svg, "text", { x: 122 * n, y: 134 }, short(loss < 1e-20 * largest ? 0 : loss, 4));
  });
}
