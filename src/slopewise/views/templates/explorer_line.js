// The weighted least-squares line of a few points. The tests compare it with the library's.
const sumOver = (points, term) => points.reduce((total, point) => total + massOf(point) * term(point), 0);
const massOf = (point) => point.weight * point.count;
const heightAt = (line, x) => line.y + line.slope * (x - line.x);

// A difference that is only the rounding error of numbers as large as `size` is zero.
const denoised = (difference, size) => (Math.abs(difference) > 1e-14 * Math.abs(size) ? difference : 0);
const sizeAt = (line, x) => Math.abs(line.y) + Math.abs(line.slope) * (Math.abs(x) + Math.abs(line.x));
const residualOf = (line, { x, y }) => denoised(y - heightAt(line, x), sizeAt(line, x));
const interceptOf = (line) => denoised(heightAt(line, 0), sizeAt(line, 0));
const lossOf = (line, points) => sumOver(points, (point) => residualOf(line, point) ** 2);

function meanLine(points) {
  if (!points.length) return null;
  const mass = sumOver(points, () => 1);
  const [x, y] = ["x", "y"].map((axis) => {
    const first = points[0][axis];
    const size = sumOver(points, (point) => Math.abs(point[axis])) / mass;
    return denoised(first + sumOver(points, (point) => point[axis] - first) / mass, size);
  });
  return { x, y, slope: 0 };
}

function bestLine(points) {
  if (points.every(({ x }) => x === points[0].x)) return null;
  const mean = meanLine(points);
  const mass = sumOver(points, () => 1);
  const spread = sumOver(points, ({ x }) => (x - mean.x) ** 2);
  const products = sumOver(points, ({ x, y }) => (x - mean.x) * (y - mean.y));
  const slope = denoised(products, sumOver(points, ({ x, y }) => Math.abs((x - mean.x) * y))) / spread;
  const leverage = points.map((point) => massOf(point) * (1 / mass + (point.x - mean.x) ** 2 / spread));
  return { ...mean, slope, leverage };
}

function rSquared(line, points) {
  const total = lossOf(meanLine(points), points);
  return total ? Math.max(0, denoised(1 - lossOf(line, points) / total, 1)) : null;
}

function lineThrough([one, other]) {
  return { x: one.x, y: one.y, slope: (other.y - one.y) / (other.x - one.x) };
}
