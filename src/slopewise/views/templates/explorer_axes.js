// Numbers as text, and the axes. Drawings are in the screen's own pixels, so text keeps its size.
const LETTER = 8; // The width of a digit, at most.

function short(value, digits = 3) {
  const rounded = Number(value.toPrecision(digits)) + 0;
  const size = Math.abs(rounded);
  if (size >= 1e9 || (size && size < 1e-4)) return rounded.toExponential().replace("+", "");
  return rounded.toLocaleString("en-US", { maximumSignificantDigits: digits, useGrouping: size >= 1e4 });
}
const inFull = (value) => short(value, 14);
const widthOf = (values) => LETTER * Math.max(0, ...values.map((value) => inFull(value).length));

// A range with room to drag into, round ticks, and a round step that points snap to.
function rangeFor([least, most], room) {
  const span = most - least || Math.abs(most) || 1;
  const [low, high] = [least - room * span, most + room * span];
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const tick = power * ([5, 2].find((size) => (high - low) / (size * power) >= 4) ?? 1);
  const step = 10 ** Math.floor(Math.log10((high - low) / 50));
  const ticks = [];
  for (let n = Math.ceil(low / tick); n * tick <= high && ticks.length < 20; n++) ticks.push(n * tick);
  const snap = (value) => Number((Math.round(value / step) * step).toPrecision(14));
  return {
    low, high, step, ticks,
    along: (share) => low + share * (high - low),
    place: (value) => snap(Math.min(high - step, Math.max(low + step, value))),
  };
}

function axisFor(range, from, to) {
  return {
    ...range, from, to,
    pixel: (value) => from + ((value - range.low) / (range.high - range.low)) * (to - from),
    value: (pixel) => range.along((pixel - from) / (to - from)),
  };
}

function frameFor(start, width) {
  const few = start.points.length <= 5;
  const [across, up] = [rangeFor(start.frame.x, few ? 0.5 : 0.12), rangeFor(start.frame.y, few ? 1.2 : 0.15)];
  const height = Math.min(440, Math.round(1.05 * width));
  return { width, height, x: axisFor(across, widthOf(up.ticks) + 8, width - 1), y: axisFor(up, height - 27, 8) };
}
