/** Whose labels this person may change, as `services/rights.py` has it. The pages say so before the server has to. */

const { user, reviews, views } = document.body.dataset;

export const isReviewer = reviews !== undefined;
export const isViewer = views !== undefined;

/** @param {{author?: string}} annotation one without an author was made on this page */
export const isOwnLabel = ({ author = user }) => author === user;

/** @param {{author?: string, how: string}} annotation */
export const mayChange = (annotation) => isReviewer || isOwnLabel(annotation) || annotation.how === "imported";

/** Why not all of them can be changed, or nothing if they can. @param {{author?: string, how: string}[]} annotations */
export function whyNotChange(annotations) {
  if (isViewer) return "A viewer can look and listen, but not label.";
  const theirs = annotations.find((each) => !mayChange(each));
  return theirs && `${annotations.length > 1 ? "Among those is a label" : "That label is"} by ${theirs.author}, and only a reviewer can change it.`;
}
