// What stands around the plot: the numbers, the words, the residuals and the areas.
const LINE_NAMES = { mean: "the mean", own: "your line", best: "the best line" };
const unequalColumns = (points) => ["weight", "count"].filter((column) => points.some((point) => point[column] !== 1));

// Setting the same words again would make a screen reader repeat them.
function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function element(parent, tag, className, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

// A line's numbers, with the digits it takes to give its heights to a thousandth of the range of y.
function writtenLine(line, points) {
  const [ys, intercept] = [points.map(({ y }) => y), interceptOf(line)];
  const allowed = (Math.max(...ys) - Math.min(...ys) || Math.abs(line.y)) / 1000;
  const slip = (value, digits) => Number(value.toPrecision(digits)) - value;
  const holds = (digits) => points.every(({ x }) => Math.abs(slip(intercept, digits) + slip(line.slope, digits) * x) <= allowed);
  let digits = 3;
  while (digits < 15 && !holds(digits)) digits++;
  return { intercept: short(intercept, digits), slope: short(line.slope, digits) };
}

function equationOf(line, points) {
  const { intercept, slope } = writtenLine(line, points);
  return `y = ${intercept} ${line.slope < 0 ? "−" : "+"} ${slope.replace(/^-/, "")} × x`;
}

function showNumbers({ points, revealed }, best) {
  const line = revealed ? best : null;
  const twoOrFourPlaces = (share) => share.toFixed(share > 0.995 ? 4 : 2);
  const numbers = [
    ["slope", line?.slope, () => writtenLine(line, points).slope],
    ["intercept", line && interceptOf(line), () => writtenLine(line, points).intercept],
    ["r-squared", line && rSquared(line, points), twoOrFourPlaces],
  ];
  for (const [id, value, write] of numbers) {
    const known = Number.isFinite(value);
    say(id, known ? write(value) : revealed ? "none" : "?");
    byId(id).dataset.value = known ? value : "";
  }
}

function messageFor({ points, revealed }, { mean, own, best }) {
  if (points.length < 2) return "A line needs at least two points.";
  if (!best) return "All x are equal, so there is no slope: any line through the mean fits as well as another.";
  if (!own) return lossOf(mean, points) ? "" : "All y are equal, so there is nothing to explain and no R².";
  const loss = (line) => short(lossOf(line, points), 4);
  const next = revealed ? `The best line's is ${loss(best)}.` : "";
  return `Your line is ${equationOf(own, points)}, with a loss (sum of squares) of ${loss(own)}. ${next}`;
}

function noteFor(start) {
  const columns = unequalColumns(start.points).join(" and ");
  const weighing = `Each point keeps its ${columns} wherever it is moved, and its square's area is scaled to match.`;
  return `${start.note} ${columns && weighing}`.trim();
}

function describeChosen({ points, handles, chosen }) {
  if (!chosen) return "No point is chosen.";
  if (handles.includes(chosen)) return `The ${chosen === handles[0] ? "left" : "right"} handle: y = ${short(chosen.y, 6)}`;
  const name = chosen.row === null ? "A new point" : `Row ${chosen.row}`;
  const extras = unequalColumns(points).map((column) => `, ${column} ${short(chosen[column], 4)}`);
  return `${name}: x = ${short(chosen.x, 10)}, y = ${short(chosen.y, 10)}${extras.join("")}`;
}

function showLegend(lines, squared) {
  byId("legend").replaceChildren();
  for (const { kind } of lines) element(byId("legend"), "span", kind, LINE_NAMES[kind] + (squared ? " and its squares" : ""));
}

function drawResiduals(svg, { x: range }, points, { kind, line } = {}) {
  const width = svg.parentNode.clientWidth;
  clear(svg, width, 130);
  say("residuals-title", line ? `Residuals (observed − fitted) of ${LINE_NAMES[kind]}, against x` : "");
  byId("residuals-title").className = line ? `caption key ${kind}-key` : "caption";
  if (!line) return;
  const residuals = points.map((point) => residualOf(line, point));
  const reach = Math.max(0, ...residuals.map(Math.abs));
  const ticks = [...new Set([-reach, 0, reach])];
  const across = axisFor(range, LETTER * short(-reach, 2).length + 8, width);
  const pixel = (residual) => 65 - (55 * residual) / (reach || 1);
  shape(svg, "line", { class: "zero", x1: across.from, x2: across.to, y1: pixel(0), y2: pixel(0) });
  for (const tick of ticks) shape(svg, "text", { x: across.from - 6, y: pixel(tick) + 4, "text-anchor": "end" }, short(tick, 2));
  points.forEach(({ x }, n) => {
    shape(svg, "circle", { class: `dot ${kind}`, cx: across.pixel(x), cy: pixel(residuals[n]), r: points.length > CROWD ? 2 : 4 });
  });
}

function showAreas(points, lines) {
  const losses = lines.map(({ line }) => lossOf(line, points));
  byId("areas").replaceChildren();
  lines.forEach(({ kind }, n) => {
    const column = element(byId("areas"), "div", kind);
    const side = `${Math.max(1, 72 * Math.sqrt(losses[n] / (Math.max(...losses) || 1)))}px`;
    Object.assign(element(column, "div", "area").style, { width: side, height: side });
    element(column, "div", "", LINE_NAMES[kind]);
    element(column, "div", "", short(losses[n], 4));
  });
}

function showVerdict(verdict, otherwise) {
  byId("verdict").className = verdict ? `verdict ${verdict.level}` : "quiet";
  say("verdict", verdict?.sentence ?? otherwise);
}

// The one place that hears that the points changed. A verdict holds only for those it was given for.
function judgePoints({ start, points }) {
  const verdict = JSON.stringify(points) === JSON.stringify(start.points) ? start.verdict : null;
{% if live is defined %}
  askForVerdict(verdict ? null : { x: start.x_label, y: start.y_label, points });
  if (verdict) showVerdict(verdict);
{% else %}
  const options = unequalColumns(points).map((column) => ` --${column}s row_${column}`);
  showVerdict(verdict, `For a verdict on these points, download them and run slopewise fit${options.join("")} on the file.`);
{% endif %}
}
