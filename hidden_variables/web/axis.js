/** @import { Axis, Point } from "./types.js" */

const PADDING = 0.05; // Of the data's range, on an axis without limits.
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";

/** @type {(value: number, min: number, max: number) => number} */
export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

/**
 * Return the ends of the axis, as exponents if it is logarithmic.
 * @param {Axis} axis
 * @param {Float64Array[]} columns The traces' coordinates, likewise as exponents.
 * @returns {Point}
 */
export function findLimits({ limits, is_log }, columns) {
  if (limits) return is_log ? [Math.log10(limits[0]), Math.log10(limits[1])] : limits;
  const values = columns.flatMap((column) => [...column.filter(Number.isFinite)]);
  const [min, max] = [Math.min(...values), Math.max(...values)];
  const padding = Math.max(PADDING * (max - min), 1e-9 * Math.abs(max)) || 1;
  return [min - padding, max + padding];
}

/**
 * Map `value` linearly, so that the ends of `from` go to the ends of `to`.
 * @type {(value: number, from: Point, to: Point) => number}
 */
export function mapValue(value, from, to) {
  return to[0] + ((value - from[0]) / (from[1] - from[0])) * (to[1] - to[0]);
}

/**
 * Return `limits`, stretched by `factor` about `center`.
 * @type {(limits: Point, factor: number, center?: number) => Point}
 */
export function scaleLimits([min, max], factor, center = (min + max) / 2) {
  return [center + (min - center) * factor, center + (max - center) * factor];
}

/**
 * Return the position and label of about `count` ticks, at round numbers.
 * @type {(axis: Axis, limits: Point, count: number) => [number, string][]}
 */
export function chooseTicks({ ticks, is_log }, [min, max], count) {
  if (ticks) {
    const entries = Object.entries(ticks).filter(([value]) => min <= +value && +value <= max);
    return entries.map(([value, label]) => [Number(value), label]);
  }
  const minStep = Math.max((max - min) / count, is_log && max - min > 2 ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(minStep));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= minStep) ?? 10);
  const first = Math.ceil(min / step);
  return Array.from({ length: Math.floor(max / step) - first + 1 }, (_, index) => {
    const value = (first + index) * step;
    return [value, formatTick(is_log ? (10 ** value).toPrecision(2) : value.toPrecision(14))];
  });
}

/** @param {string} digits */
function formatTick(digits) {
  const value = Number(digits);
  const isPlain = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e5);
  if (isPlain) return String(value).replace("-", "−");
  const [mantissa = "", exponent = ""] = value.toExponential().split(/e\+?/);
  const power = exponent.replace(/./g, (character) => SUPERSCRIPTS[Number(character)] ?? "⁻");
  return `${mantissa === "1" ? "" : `${mantissa.replace("-", "−")}×`}10${power}`;
}
