// The least-squares line of a few points. The tests compare it with the library's.
const sum = (values) => values.reduce((total, value) => total + value, 0);
const heightAt = (line, x) => line.y + line.slope * (x - line.x);
const lossOf = (line, points) => sum(points.map(([x, y]) => (y - heightAt(line, x)) ** 2));

function meanLine(points) {
  const [x, y] = [0, 1].map((axis) => {
    const first = points[0][axis];
    return first + sum(points.map((point) => point[axis] - first)) / points.length;
  });
  return { x, y, slope: 0 };
}

function bestLine(points) {
  if (points.every(([x]) => x === points[0][0])) return null;
  const mean = meanLine(points);
  const spread = sum(points.map(([x]) => (x - mean.x) ** 2));
  const slope = sum(points.map(([x, y]) => (x - mean.x) * (y - mean.y))) / spread;
  const leverage = points.map(([x]) => 1 / points.length + (x - mean.x) ** 2 / spread);
  return { ...mean, slope, leverage };
}

function lineThrough([[x, y], [otherX, otherY]]) {
  return { x, y, slope: (otherY - y) / (otherX - x) };
}
