// The mouse and the finger. A press takes the nearest point; a click on an empty spot adds one.
const REACH = { mouse: 14, finger: 24 }; // How far from a point's centre a press still takes it.
const SLOP = { mouse: 3, finger: 8 }; // How far a press may slip and still be a click.
let press = null;

const toolOf = (event) => (event.pointerType === "touch" ? "finger" : "mouse");
const pixelOf = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(plot.getScreenCTM().inverse());
const pixelAt = (point) => ({ x: frame.x.pixel(point.x), y: frame.y.pixel(point.y) });
const valueAt = (pixel) => ({ x: frame.x.value(pixel.x), y: frame.y.value(pixel.y) });
const distance = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);

function nearest(pixel, reach) {
  const away = (point) => distance(pixelAt(point), pixel);
  const near = [...state.handles, ...state.points].filter((point) => away(point) <= reach);
  return near.sort((one, other) => away(one) - away(other))[0];
}

plot.addEventListener("pointerdown", (event) => {
  press = null;
  if (event.button !== 0 || !event.isPrimary) return;
  const at = pixelOf(event);
  const taken = nearest(at, REACH[toolOf(event)]);
  press = { at, from: taken && pixelAt(taken), slipped: false, down: true };
  if (!taken) return;
  plot.setPointerCapture(event.pointerId);
  choose(taken);
});

// A finger on a point drags it. Anywhere else the page scrolls as usual.
plot.addEventListener("touchstart", (event) => press?.from && event.preventDefault(), { passive: false });

plot.addEventListener("pointermove", (event) => {
  const now = pixelOf(event);
  if (!press?.down) return plot.classList.toggle("near", Boolean(nearest(now, REACH.mouse)));
  const { at, from } = press;
  press.slipped ||= distance(now, at) > SLOP[toolOf(event)];
  if (from && press.slipped) moveChosen(valueAt({ x: from.x + now.x - at.x, y: from.y + now.y - at.y }), press);
});

for (const end of ["pointerup", "pointercancel"]) {
  document.addEventListener(end, () => press && (press.down = false));
}

plot.addEventListener("click", () => {
  if (!press || press.from || press.slipped) return;
  const { x, y } = valueAt(press.at);
  if (x > frame.x.low && y > frame.y.low) addPoint({ x, y });
});
