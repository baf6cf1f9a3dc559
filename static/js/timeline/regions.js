/**
 * Draws what is in view of a lane. People's annotations are filled and outlined. Suggestions are hollow and dashed,
 * with their confidence as a figure and a bar; where there is no room for that, they are half as high.
 */
import { colour, write } from "../canvas.js";
import { sureness } from "../choices.js";
import { shareOf } from "../scale.js";
import { lengthOf } from "./lane.js";
import { GAP_MS } from "./trace.js";
import { clamp } from "./view.js";

const MARGIN = 4;
const [ROW, MOST_ROWS] = [19, 10];
const [USUAL_HEIGHT, RATING_HEIGHT] = [36, 72];
/** Narrower items are plain bars. */
const DETAILED = 7;
/** The band at the top of the selected item by which it is moved. */
export const GRIP = 8;

/** @param {import("./lane.js").Lane} lane */
export const heightOf = ({ tier, depth }) => Math.max(tier.kind === "rating" ? RATING_HEIGHT : USUAL_HEIGHT, Math.min(depth, MOST_ROWS) * ROW + 2 * MARGIN);

/** An item's top and height in its lane. @param {import("./lane.js").Item} item */
export function rowOf(item, height) {
  const rows = lengthOf(item) ? (item.stack?.rows ?? 1) : 1;
  const each = (height - 2 * MARGIN) / rows;
  return [MARGIN + (rows > 1 ? item.row : 0) * each, Math.max(1, each - (rows > 1 ? 1 : 0))];
}

/** From a place in a rating lane to a share of its scale. */
export const shareAt = (y, height) => 1 - (y - MARGIN) / (height - 2 * MARGIN);
const yOf = (share, height) => MARGIN + (1 - share) * (height - 2 * MARGIN);

/**
 * @param {CanvasRenderingContext2D} context
 * @param {import("./lane.js").Lane} lane
 * @param {import("./main.js").Page} page
 */
export function drawLane(context, lane, { view, selection, trace, draft, user }) {
  const [height, isRating] = [heightOf(lane), lane.tier.kind === "rating"];
  drawComplete(context, lane, view, height);
  const selected = selection.lane === lane ? selection.item : null;
  const points = [];
  /** How far each row is painted. Zoomed out, most items fall on a pixel that another already has. */
  const painted = [];
  for (const item of lane.between(view.start, view.end)) {
    const left = view.x(item.start_ms);
    const right = view.x(item.end_ms);
    if (isRating && (!lengthOf(item) || (item.isSuggestion && trace.lane === lane))) continue;
    if (right - left >= DETAILED) {
      if (item !== selected) drawItem(context, lane, item, left, right, height, view.width);
      continue;
    }
    const [slot, end] = [2 * (item.row ?? 0) + (item.isSuggestion ? 1 : 0), Math.max(Math.round(left) + 1, Math.round(right))];
    if (end <= painted[slot]) continue;
    painted[slot] = end;
    if (lengthOf(item)) drawBar(context, lane, item, Math.round(left), end, height);
    else points.push(item);
  }
  points.forEach((item, at) => drawPoint(context, lane, item, view.x(item.start_ms), height, view.x(points[at + 1]?.start_ms ?? view.end)));
  if (isRating) drawTraces(context, lane, view, height, user, trace);
  if (selected) drawSelected(context, lane, { ...selected, ...draft }, view, height);
}

const colourOf = (lane, { value }) => (lane.tier.kind !== "category" && value !== null ? colour("accent") : (lane.labels.get(value)?.colour ?? colour("line-strong")));

function fill(context, style, alpha, ...box) {
  context.fillStyle = style;
  context.globalAlpha = alpha;
  context.fillRect(...box);
  context.globalAlpha = 1;
}

function drawComplete(context, lane, view, height) {
  for (const { start_ms, end_ms } of lane.complete) {
    const [left, right] = [Math.max(0, view.x(start_ms)), Math.min(view.width, view.x(end_ms))];
    if (right <= left) continue;
    fill(context, colour("accent"), 0.1, left, 0, right - left, height);
    fill(context, colour("accent"), 1, left, height - 3, right - left, 3);
    if (right - left > 90 && !lane.between(view.ms(right - 84), view.ms(right)).length) context.fillText("✓ complete", right - 76, height / 2);
  }
}

function drawBar(context, lane, item, left, right, height) {
  const [top, tall] = rowOf(item, height);
  if (lane.tier.kind === "rating" && item.value !== null) fill(context, colourOf(lane, item), item.isSuggestion ? 0.35 : 1, left, yOf(shareOf(lane.tier, item.value), height) - 1.5, right - left, 3);
  else if (item.isSuggestion) fill(context, colourOf(lane, item), 0.45, left, top + tall / 2, right - left, tall / 2);
  else fill(context, colourOf(lane, item), 1, left, top, right - left, tall);
}

function drawItem(context, lane, item, from, to, height, width) {
  const [[top, tall], style] = [rowOf(item, height), colourOf(lane, item)];
  // Zoomed in, an edge can lie millions of pixels away.
  const [left, right] = [Math.round(Math.max(-4, from)), Math.round(Math.min(width + 4, to))];
  const box = [left + 0.5, Math.round(top) + 0.5, right - left - 1, Math.round(tall) - 1];
  fill(context, style, item.isSuggestion ? 0.06 : 0.32, ...box);
  context.setLineDash(item.isSuggestion ? [3, 3] : []);
  Object.assign(context, { strokeStyle: style, lineWidth: 1 }).strokeRect(...box);
  context.setLineDash([]);
  if (!item.isSuggestion && from > -4) fill(context, style, 1, left, top, 3, tall);
  if (item.confidence) fill(context, style, 0.8, left, top + tall - 3, clamp(from + (to - from) * item.confidence, left, right) - left, 3);
  if (lane.tier.kind === "rating" && item.value !== null) fill(context, style, item.isSuggestion ? 0.5 : 1, left, top + tall * (1 - shareOf(lane.tier, item.value)) - 1, right - left, 2);

  // A rating is written clear of the lines, in the half that its own is not in.
  const down = lane.tier.kind === "rating" && tall > 2 * ROW ? (shareOf(lane.tier, item.value) > 0.5 ? 0.84 : 0.16) : 0.5;
  const [x, y] = [Math.max(0, left) + 6, top + tall * down + 0.5];
  let room = Math.min(width, right) - x - 2;
  if (tall < 12 || room < 14) return;
  const [name, sure] = [lane.nameOf(item) + (item.channel && !(lane.apart && item.row === item.channel - 1) ? ` · ch ${item.channel}` : ""), item.confidence ? sureness(item.confidence) : ""];
  if (lane.tier.kind === "rating" && context.measureText(name).width > room) return; // part of a number misleads
  context.fillStyle = colour(item.isSuggestion ? "muted" : "text");
  if (sure && room > 52) context.fillText(sure, x + (room -= 30) + 2, y, 27);
  write(context, name, x, y, room);
}

function drawPoint(context, lane, item, x, height, next) {
  const style = colourOf(lane, item);
  fill(context, style, 1, Math.round(x) - 1, MARGIN, 2, height - 2 * MARGIN);
  context.fill(new Path2D(`M${x - 5} ${MARGIN}h10l-5 7z`));
  context.fillStyle = colour("text");
  write(context, lane.nameOf(item), x + 8, height / 2, Math.min(200, next - x - 12));
}

/** One line for each author: this person's solid, and the others' dotted. The model's is dashed. */
function drawTraces(context, lane, view, height, user, trace) {
  fill(context, colour("line"), 1, 0, Math.round(height / 2), view.width, 1);
  const isTraced = trace.lane === lane;
  // It would sway the hand that is tracing, and such a trace is saved as blind.
  const modelled = isTraced ? [] : lane.trace.filter(([ms]) => view.start - GAP_MS <= ms && ms <= view.end + GAP_MS);
  for (const own of Map.groupBy(modelled, ([, , channel]) => channel).values()) {
    const inRow = (share, channel) => (lane.apart && channel ? (lane.apart - channel + share) / lane.apart : share);
    drawLine(context, own.map(([ms, rating, channel]) => [ms, inRow(shareOf(lane.tier, rating), channel)]), view, height, "second", view.msPerPixel > 100 ? [] : [7, 4]);
  }
  const stroke = isTraced ? [...trace.stroke].sort(([a], [b]) => a - b) : [];
  const isReplaced = ({ author, start_ms }) => author === user && start_ms >= stroke[0]?.[0] && start_ms <= stroke.at(-1)[0];
  const points = lane.between(view.start - GAP_MS, view.end + GAP_MS).filter((item) => !lengthOf(item) && !isReplaced(item));
  for (const [author, own] of Map.groupBy(points, (item) => item.author)) {
    const line = own.map((item) => [item.start_ms, shareOf(lane.tier, item.value)]);
    drawLine(context, line, view, height, author === user ? "accent" : "muted", author === user ? [] : [2, 3]);
  }
  drawLine(context, stroke, view, height, "second", []);
  if (isTraced) fill(context, colour("second"), 0.7, 0, Math.round(yOf(trace.share, height)), view.width, 1);
}

function drawLine(context, points, view, height, name, dashes) {
  Object.assign(context, { strokeStyle: colour(name), fillStyle: colour(name), lineWidth: view.msPerPixel > 100 ? 1 : 2, lineJoin: "bevel" });
  context.beginPath();
  let reached = -Infinity;
  points.forEach(([ms, share], at) => {
    const [x, y] = [view.x(ms), yOf(share, height)];
    const [starts, ends] = [!(ms - points[at - 1]?.[0] <= GAP_MS), !(points[at + 1]?.[0] - ms <= GAP_MS)];
    if (x - reached < 0.5 && !starts) return;
    if (starts && ends && x - reached >= 0.5) context.fillRect(x - 2, y - 2, 5, 5);
    context[starts ? "moveTo" : "lineTo"]((reached = x), y);
  });
  context.setLineDash(dashes);
  context.stroke();
  context.setLineDash([]);
}

function drawSelected(context, lane, item, view, height) {
  const [from, to, [top, tall]] = [view.x(item.start_ms), view.x(item.end_ms), rowOf(item, height)];
  if (to < -8 || from > view.width + 8) return;
  const [left, right] = [Math.max(-4, from), Math.min(view.width + 4, to)];
  if (to - from >= DETAILED) drawItem(context, lane, item, from, to, height, view.width);
  context.setLineDash(item.isSuggestion ? [5, 3] : []);
  Object.assign(context, { strokeStyle: colour("text"), lineWidth: 2 }).strokeRect(Math.round(left), Math.round(top), Math.max(1, Math.round(right - left)), Math.round(tall));
  context.setLineDash([]);
  const [middle, half] = [(left + right) / 2, Math.min(14, (right - left) / 4)];
  if (half > 3) fill(context, colour("text"), 1, middle - half, top - 1, 2 * half, 5);
}
