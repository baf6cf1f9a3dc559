"""A map of the pool: t-SNE of some landmarks, with the other segments set among their nearest landmarks."""

from functools import lru_cache
from math import isqrt

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints, Mask

#: Change it with any change to the maps that come out. Stored ones of another version are laid out again.
VERSION = 1
LANDMARKS = 4000
#: Of the landmarks, this many groups are sought far from the rest. A kind needs about a group to make an island.
GROUPS, GROUP_SIZE = 80, 16
NEIGHBOURS, PERPLEXITY = 40, 15
#: Steps, and how much attraction outweighs repulsion in them. Ending above 1 keeps water between the islands.
STAGES = ((150, 6.0), (150, 3.0), (150, 1.5))
STEP, MOMENTUM = 3, 0.95
#: A pull to the centre. Without it, an island with no links drifts outwards and the rest of the map shrinks.
GRAVITY = 5e-5
#: In t-SNE's units. A link shorter than this pushes, so that similar segments lie side by side and can be clicked.
ROOM = 0.5
#: How many landmarks decide where another segment goes, and how far apart they can be on the map and still agree.
GUIDES, REACH = 5, 3.0
CHUNK = 64  # rows of distances at a time: few enough to stay in the processor's cache


def lay_out(places: Floats) -> Floats:
    """(n, dims) → (n, 2) from 0 to 1, at one scale on both axes. The same places always give the same map."""
    if len(places) < 2:
        return np.full((len(places), 2), 0.5, np.float32)
    rng = np.random.default_rng(0)
    # t-SNE would draw many copies of one sound as rings that mean nothing.
    firsts, originals = _distinct(places)
    places = (places[firsts] - places.mean(axis=0)).astype(np.float32)
    chosen = _landmarks(places, rng)
    points = np.empty((len(places), 2), np.float32)
    points[chosen] = _tsne(places[chosen], rng)
    if not chosen.all():
        points[~chosen] = _among(places[~chosen], places[chosen], points[chosen])
    points = points[originals]
    # Only landmarks have made room for each other.
    loose = ~np.isin(np.arange(len(points)), firsts[chosen])
    points[loose] += rng.normal(0, ROOM / 2, (loose.sum(), 2))
    low, high = points.min(axis=0), points.max(axis=0)
    fitted: Floats = 0.5 + (points - (low + high) / 2) / (high - low).max(initial=1e-6)
    return fitted.clip(0, 1)


def _distinct(places: Floats) -> tuple[Ints, Ints]:
    """The first row of each distinct place, and which of those each row equals."""
    # As strings of bytes, rows sort twice as fast as with `axis=0`.
    rows = np.ascontiguousarray(places).view(f"V{places[0].nbytes}").ravel()
    return np.unique(rows, return_index=True, return_inverse=True)[1:]


def _landmarks(places: Floats, rng: np.random.Generator) -> Mask:
    """(n,) a random sample, and groups of neighbours around the places that it serves worst."""
    if len(places) <= LANDMARKS:
        return np.ones(len(places), bool)
    chosen = rng.permutation(len(places)) < LANDMARKS - GROUPS * GROUP_SIZE
    unserved, lengths = _nearest(places, places[chosen], 1)[1][:, 0], np.einsum("ij,ij->i", places, places)
    for _ in range(GROUPS):
        farthest = unserved.argmax()
        squares = lengths + lengths[farthest] - places @ (2 * places[farthest])
        chosen[np.argpartition(squares, GROUP_SIZE)[:GROUP_SIZE]] = True
        np.minimum(unserved, squares, out=unserved)
    return chosen


def _among(places: Floats, landmarks: Floats, anchors: Floats) -> Floats:
    """(n, 2) points for `places`, given the (m, 2) points of the (m, dims) landmarks."""
    rows, squares = _nearest(places, landmarks, GUIDES)
    guides = anchors[rows]
    # Guides on another island than the nearest count for little, or the mean would lie in the sea between them.
    apart = np.square(guides - guides[:, :1]).sum(axis=2) / REACH**2
    weights = ((squares[:, :1] + 1e-9) / (squares + 1e-9)) ** 4 / np.square(1 + apart)
    points: Floats = np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), guides)
    return points


def _nearest(places: Floats, landmarks: Floats, count: int) -> tuple[Ints, Floats]:
    """Each place's nearest landmarks in order, and the squared distances to them. Both are (n, count)."""
    # |p - l|² - |p|² as one product, which is several times faster than `squared_distances`.
    left = np.pad(places, ((0, 0), (0, 1)), constant_values=1)
    right = np.vstack([-2 * landmarks.T, np.square(landmarks).sum(axis=1)]).copy()
    rows, squares = np.empty((len(places), count), np.intp), np.empty((len(places), count), np.float32)
    for first in range(0, len(places), CHUNK):
        chunk = slice(first, first + CHUNK)
        distances = left[chunk] @ right
        each = np.arange(len(distances))
        for rank in range(count):
            rows[chunk, rank] = best = distances.argmin(axis=1)
            squares[chunk, rank], distances[each, best] = distances[each, best], np.inf
    return rows, np.maximum(squares + np.einsum("ij,ij->i", places, places)[:, None], 0)


def _affinities(squares: Floats) -> Floats:
    """(n, k) ascending squared distances → Gaussian weights that sum to 1 in each row, at `PERPLEXITY`."""
    excess = squares - squares[:, :1]
    excess /= np.maximum(excess[:, -1:], 1e-12)
    wanted = np.float32(np.log(min(PERPLEXITY, squares.shape[1] / 3)))
    log_sharpness = np.zeros((len(squares), 1), np.float32)
    for step in 4 / 2 ** np.arange(12, dtype=np.float32):
        weights: Floats = np.exp(-np.exp(log_sharpness) * excess)
        weights /= weights.sum(axis=1, keepdims=True)
        entropy = -(weights * np.log(weights + 1e-12)).sum(axis=1, keepdims=True)
        log_sharpness += step * np.sign(entropy - wanted)
    return weights


def _tsne(places: Floats, rng: np.random.Generator) -> Floats:
    """(n, dims) → (n, 2), starting from the first two principal components."""
    if (n := len(places)) == 1:
        return np.zeros((1, 2))
    rows, squares = _nearest(places, places, min(NEIGHBOURS + 1, n))
    rows, weights = rows[:, 1:].copy(), _affinities(squares[:, 1:]) / 2
    centred = places - places.mean(axis=0)
    start = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    points = np.ascontiguousarray((start / max(start.std(), 1e-12) + rng.normal(0, 0.01, (n, 2))).T, np.float32)
    # A point with many links is heavier, or it would overshoot.
    mass = 0.5 + np.bincount(rows.ravel(), weights.ravel(), n)
    velocity = np.zeros_like(points)
    for steps, exaggeration in STAGES:
        for _ in range(steps):
            force = _attraction(points, rows, weights) + _repulsion(points) / exaggeration - GRAVITY * points
            velocity = MOMENTUM * velocity + STEP * force / mass
            points += velocity
    return points.T


def _attraction(points: Floats, rows: Ints, weights: Floats) -> Floats:
    """The (2, n) forces of the links from (2, n) points to their (n, k) neighbours. A link pulls both its ends."""
    gaps = points.take(rows, axis=1) - points[:, :, None]
    squares = np.square(gaps[0]) + np.square(gaps[1])
    pulls = gaps * (weights * (squares - ROOM**2) / np.square(1 + squares))
    forces: Floats = pulls.sum(axis=2) - [np.bincount(rows.ravel(), pull.ravel(), len(rows)) for pull in pulls]
    return forces


def _repulsion(points: Floats) -> Floats:
    """The (2, n) forces between all pairs of (2, n) points, as a convolution on a grid (Linderman et al., 2019)."""
    size = scipy.fft.next_fast_len(2 * isqrt(points.shape[1]) + 16, real=True)
    offsets = points - points.min(axis=1, keepdims=True)
    # The cell's width moves in steps, so that the kernels can be used again.
    cell = 1.1 ** int(np.ceil(np.log(max(offsets.max(), 1) / (size - 2)) / np.log(1.1)))
    (x, y), (column, row) = np.modf(offsets / cell)
    corners = (column * size + row).astype(np.intp) + np.array([[0], [1], [size], [size + 1]])
    shares = np.array([(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y])
    counts = np.bincount(corners.ravel(), shares.ravel(), size * size).reshape(size, size).astype(np.float32)
    fields = scipy.fft.irfft2(scipy.fft.rfft2(counts, (2 * size, 2 * size)) * _kernels(size, cell))[:, :size, :size]
    felt = (fields.reshape(3, -1).take(corners, axis=1) * shares).sum(axis=1)
    forces: Floats = felt[1:] / felt[0].mean()
    return forces


@lru_cache(2)
def _kernels(size: int, cell: float) -> Floats:
    """The spectra of Student's kernel and of its push along each axis, on a grid twice `size` so that nothing wraps."""
    steps = scipy.fft.ifftshift(np.arange(-size, size, dtype=np.float32)) * cell
    x, y = steps[:, None], steps
    q = 1 / (1 + x * x + y * y)
    spectra: Floats = scipy.fft.rfft2(np.array([q, x * q * q, y * q * q]))
    return spectra
