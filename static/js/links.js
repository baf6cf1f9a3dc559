/** The addresses of the pages that lead to each other. */

const inProject = (path, query) => `${document.body.dataset.pages}${path}?${new URLSearchParams(query)}`;

/** @param {import("./label/feed.js").Span} span */
export const spelt = ({ start_ms, end_ms }) => `${Math.round(start_ms)}-${Math.round(end_ms)}`;

/** @param {import("./label/feed.js").Place} place @param {number} tier */
export const timelineAt = (place, tier) => inProject(`recordings/${place.recording}/`, { at: spelt(place), tier, ...(place.channel && { on: place.channel }) });

/** Of a recording, or of one annotation in it. @param {number} recording @param {string} [annotation] */
export const historyOf = (recording, annotation) => inProject("team/history/", { recording, ...(annotation && { annotation }) });

/** To follow a recording's name. @param {import("./label/feed.js").Place} place */
export const onChannel = ({ channel }) => (channel ? `, channel ${channel}` : "");

/** @param {import("./label/feed.js").Place} place @param {string} tier its name */
export const moreLike = (place, tier) =>
  inProject("review/", { view: "similar", tier, recording: place.recording, at: spelt(place), ...(place.channel && { channel: place.channel }) });
