/**
 * The values of a rating tier.
 *
 * @typedef {import("./choices.js").Tier} Tier
 * @typedef {{rating: number, anchor: string}} Stop
 */

/** A continuous scale is set to one part in this many. */
const FINEST = 200;
const DIGITS = "1234567890";

/** From 0 at the low end to 1. @param {Tier} tier */
export const shareOf = ({ low, high }, rating) => (rating - low) / (high - low);

/** The nearest value that the tier takes. @param {Tier} tier */
export function onScale({ low, high, steps, stops }, share) {
  const nearest = (parts) => Math.round(Math.min(1, Math.max(0, share)) * parts);
  if (steps) return stops[nearest(steps - 1)].rating;
  return Math.min(high, Math.max(low, Number((low + ((high - low) * nearest(FINEST)) / FINEST).toPrecision(12))));
}

/** A computed rating, as the tier takes it. @param {Tier} tier */
export const snapped = (tier, rating) => (tier.steps ? onScale(tier, shareOf(tier, rating)) : Math.min(tier.high, Math.max(tier.low, rating)));

/** A step further along a discrete scale, or `share` of a continuous one. @param {Tier} tier @param {1 | -1} direction */
export const stepOf = ({ steps }, direction, share) => direction * (steps ? 1 / (steps - 1) : share);

/** Each stop's number key, if one is left. On a scale such as 0 to 4, a digit gives itself. @param {Tier} tier */
export function keysOf({ stops }) {
  const isLiteral = stops.every(({ rating }) => Number.isInteger(rating) && rating >= 0 && rating <= 10);
  const keys = stops.map(({ rating }, place) => (isLiteral ? String(rating % 10) : DIGITS[place]));
  return keys.map((key, place) => (keys.indexOf(key) === place ? key : undefined));
}

/** @param {Tier} tier @returns {number | undefined} */
export const ratingOfKey = (tier, key) => tier.stops[keysOf(tier).indexOf(key)]?.rating;

/** With a true minus sign. */
export const written = (rating) => String(rating).replace(/^-/, "−");

/** With its anchor, if it has one. @param {Tier} tier */
export function inWords({ stops }, rating) {
  const anchor = stops.find((stop) => stop.rating === rating)?.anchor;
  return anchor ? `${written(rating)}, ${anchor}` : written(rating);
}
