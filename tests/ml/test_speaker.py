import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from ml.audio.load import load
from ml.errors import EarmarkError
from ml.learning.geometry import unit_length
from ml.learning.learn import learn
from ml.simulation.replay import pool_of
from ml.speaker import clusters
from ml.speaker.backend import Scale, scored
from ml.speaker.blending import blended
from ml.speaker.cepstra import DIMS, normalised
from ml.speaker.compensation import Plda, discriminants, scatters, wccn
from ml.speaker.embeddings import Embedder, from_folder
from ml.speaker.enrolment import windows_of
from ml.speaker.filterbanks import filterbanks
from ml.speaker.gmm import GmmUbm
from ml.speaker.ivectors import Variability
from ml.speaker.known import SOMEONE_NEW, Known, examples_of
from ml.speaker.methods import METHODS, ONNX, WEIGHTS, assemble
from ml.speaker.rates import Det, det_chart
from ml.speaker.ubm import Ubm
from tests.sounds import HIGH, LOW, vowel

COSINE = Embedder(None, "test", Scale(0.3, 0.1))


def people(count, each, dims=64, noise=1.0, seed=0):
    """Voiceprints, and whose they are from 1."""
    rng, whose = np.random.default_rng(seed), np.repeat(np.arange(count), each)
    rows = rng.normal(size=(count, dims))[whose] + noise * rng.normal(size=(len(whose), dims))
    return unit_length(rows).astype(np.float32), whose + 1


def test_the_equal_error_rate_of_two_gaussians_is_the_tail_at_their_midpoint():
    own, others = (stats.norm(mean).ppf(np.linspace(0.0005, 0.9995, 1000)) for mean in (2, 0))
    det = Det.of(own, others)
    assert det.equal_error() == pytest.approx((stats.norm.sf(1), 1), abs=0.003)
    assert det.false_rejects_at(np.array([0.05])) == pytest.approx(stats.norm.cdf(1.645 - 2), abs=0.003)
    assert b"0.5%" in det_chart("DET", {"Ann": det}).figure()


def test_scores_that_never_meet_are_parted_in_the_middle_of_the_gap():
    assert Det.of(np.array([0.8, 0.9]), np.array([0.1, 0.2])).equal_error() == pytest.approx((0, 0.5))


def test_lda_agrees_with_scikit_learn_and_wccn_whitens_within_speakers():
    rows, whose = people(5, 40, dims=8)
    rows = rows @ np.random.default_rng(0).normal(size=(8, 8))
    ours = discriminants(*scatters(rows, whose - 1), 3)[0]
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(rows, whose).scalings_[:, :3]
    assert np.abs(unit_length(ours.T) @ unit_length(theirs.T).T).diagonal() == pytest.approx(1, abs=0.01)
    assert scatters(rows @ wccn(rows, whose - 1, ridge=0), whose - 1)[1] == pytest.approx(np.eye(8), abs=1e-4)


def test_plda_gives_the_likelihood_ratio_of_a_joint_gaussian():
    a, b = 0.7, -1.2
    same, apart = (stats.multivariate_normal(cov=[[4, shared], [shared, 4]]).logpdf([a, b]) for shared in (3, 0))
    plda = Plda(np.zeros(1), np.eye(1), np.array([3.0]))
    assert plda.scores(np.array([[a]]), np.array([[b]])).item() == pytest.approx(same - apart)


def test_short_term_normalisation_forgets_a_change_of_microphone():
    frames = np.random.default_rng(0).normal(size=(512, DIMS))
    changed = np.vstack([frames[:256], 3 * frames[256:] + 5])
    assert normalised(changed) == pytest.approx(normalised(frames), abs=0.01)


@pytest.fixture(scope="module")
def mixture():
    rng = np.random.default_rng(0)
    frames = (rng.normal(size=(2000, DIMS)) + rng.choice([-1, 1], (2000, 1), p=[0.3, 0.7])).astype(np.float32)
    return frames, Ubm.fit(frames, 2, rng)


def test_the_background_model_is_the_mixture_that_scikit_learn_finds(mixture):
    frames, ubm = mixture
    theirs = GaussianMixture(2, covariance_type="diag", random_state=0).fit(frames)
    assert ubm.means[ubm.weights.argsort()] == pytest.approx(theirs.means_[theirs.weights_.argsort()], abs=0.01)
    assert np.sort(ubm.weights) == pytest.approx(np.sort(theirs.weights_), abs=0.005)


def test_ivectors_recover_a_hidden_factor_and_z_norm_standardises_impostors(mixture):
    (frames, ubm), factors = mixture, np.linspace(-1, 1, 40, dtype=np.float32)
    direction = np.resize(np.float32([0.5, -0.5]), DIMS)
    statistics = np.array(
        [ubm.statistics(own + f * direction) for own, f in zip(np.split(frames, 40), factors, strict=True)]
    )
    found = Variability.fit(ubm, statistics, 1, np.random.default_rng(0)).ivectors(statistics)
    assert abs(np.corrcoef(found[:, 0], factors)[0, 1]) > 0.98
    scores = scored(GmmUbm("test", Scale(), ubm, statistics[:30]), [statistics[-3:]], statistics)[:, 0]
    assert (scores[:30].mean(), scores[:30].std()) == pytest.approx((0, 1), abs=1e-3)
    assert scores[36] > 2


def test_filterbanks_are_kaldis():
    sound = np.random.default_rng(0).normal(0, 0.05, 1040) * np.linspace(0.2, 1, 1040) + 0.1 * np.sin(
        np.arange(1040) / 5
    )
    # From kaldi-native-fbank, with no dither, less each band's mean.
    assert filterbanks(sound.astype(np.float32), 24)[0, ::6] == pytest.approx(
        [-1.559, -0.585, -0.876, -0.615], abs=1e-3
    )


@pytest.mark.parametrize("sample", [3000, 60])
def test_clusters_are_the_speakers_also_when_the_sample_misses_some(sample, monkeypatch):
    monkeypatch.setattr(clusters, "SAMPLE", sample)
    prints, whose = people(20, 15, dims=256, noise=0.8)
    assert adjusted_rand_score(whose, clusters.cluster(COSINE, prints)[0]) > 0.97


@pytest.mark.parametrize("count", [0, 1, 2, 50])
def test_identical_or_too_few_voices_make_at_most_one_cluster(count):
    found, typicality = clusters.cluster(COSINE, np.full((count, 4), 0.5, np.float32))
    assert found.tolist() == [count >= 3] * count
    assert np.isfinite(typicality).all()


def test_what_a_corpus_shares_raises_the_threshold_unless_it_is_all_one_person():
    prints, whose = people(5, 20, noise=0.6)
    prints = unit_length(prints + np.float32(1 / 8))  # so that strangers score about 0.55
    examples = examples_of({}, prints, np.where(np.arange(100) < 5, whose, 0))
    found = Known.of(COSINE, examples, prints, whose).recognise(prints, whose)
    assert found["label"].tolist() == (whose == 1).tolist()
    assert Known.of(COSINE, examples, prints[:20], np.arange(20) % 4 + 1).thresholds.tolist() == [0.3]


def test_voiceprints_mend_a_model_that_hears_only_rooms_and_spare_what_has_none():
    (prints, whose), rng = people(3, 40, noise=0.6), np.random.default_rng(0)
    pool = pool_of(rng.normal(size=(120, 64)).astype(np.float32), np.ones(120, bool), rng)
    labels, rows = np.where(np.arange(120) % 8 == 0, whose, 0), np.r_[:119, -1]
    before, _ = learnt = learn(pool, labels, allowed={2: [3]})
    after, held_out = blended(*learnt, labels, COSINE, prints, rows)
    assert np.mean(before.suggestions()["label"] == whose) < 0.6
    assert after.suggestions()["label"][:119].tolist() == [1, 3, *whose[2:119]]
    assert (held_out.accuracy, after.scores[119].tolist()) == (1, before.scores[119].tolist())


def test_a_speaker_with_a_double_gets_a_stricter_threshold_and_a_stranger_is_new():
    prints, whose = people(4, 60, noise=0.6)
    prints[whose == 2] = unit_length(prints[whose == 2] + 1.2 * prints[whose == 1])
    known = Known.of(
        COSINE, examples_of({}, prints, np.where((whose < 4) & (np.arange(240) % 2 == 0), whose, 0)), prints, whose
    )
    assert known.thresholds[0] > known.thresholds[2] + 0.1
    found = known.recognise(prints, whose)
    assert found["label"].tolist() == np.where(whose < 4, whose, 0).tolist()
    assert ((found["rival"] == SOMEONE_NEW) == (whose == 4)).all()


@pytest.mark.parametrize("method", [name for name in METHODS if name != ONNX])
def test_each_back_end_tells_readers_apart_and_survives_silence(method, shared_data, encoder):
    files = sorted(shared_data.glob("librispeech/ten-speakers/*.opus"))[:40]
    with np.load(WEIGHTS / "backends.npz") as arrays:
        assert arrays["encoder"] == encoder.version
        backend = assemble(method, arrays, WEIGHTS / "network.onnx", lambda: encoder)

    def prints(sounds):
        return backend.prints(np.array([backend.extractor(sound) for sound in sounds]))

    speakers = [prints(windows_of([load(file) for file in files[n : n + 2]])[:5]) for n in range(0, 40, 10)]
    scores = scored(backend, speakers, prints([load(file)[:48_000] for file in files[5::10]]))
    assert scores.argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert (scores.diagonal() > backend.scale.threshold).all()
    assert np.isfinite(scored(backend, speakers, prints([np.zeros(1, np.float32), np.zeros(9000, np.float32)]))).all()


def model(folder, shape, nodes, more=()):
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape), *more]
    graph = helper.make_graph(nodes, "model", inputs, [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "m.onnx")
    return folder


def over_time(axis):
    return [helper.make_node("ReduceL2", ["x"], ["y"], axes=[axis], keepdims=0)]


@pytest.mark.parametrize(("shape", "axis", "bands"), [(["b", "t", 80], 1, 80), (["b", 40, "t"], 2, 40)])
def test_a_users_model_gets_filterbanks_the_way_round_that_it_asks(tmp_path, shape, axis, bands):
    length = helper.make_tensor_value_info("length", TensorProto.INT64, ["b"])
    sound = np.concatenate([vowel(0.5, LOW), vowel(0.5, HIGH)]) + np.random.default_rng(0).normal(
        0, 0.01, 16_000
    ).astype("f")
    expected = np.linalg.norm(filterbanks(sound, bands), axis=0)
    assert from_folder(model(tmp_path, shape, over_time(axis), [length]))(sound) == pytest.approx(
        expected / np.linalg.norm(expected), abs=1e-3
    )


def test_a_users_model_gets_a_waveform_of_its_fixed_length_and_the_folders_threshold(tmp_path):
    (tmp_path / "earmark.json").write_text(json.dumps({"threshold": 0.6}))
    backend = from_folder(model(tmp_path, [1, 32_000], [helper.make_node("Identity", ["x"], ["y"])]))
    assert backend(sound := vowel(1, LOW)) == pytest.approx(
        np.tile(sound, 2) / np.linalg.norm(sound) / 2**0.5, abs=1e-4
    )
    assert backend.scale.threshold == 0.6


@pytest.mark.parametrize(
    ("prepare", "complaint"),
    [
        (lambda folder: None, "holds 0"),
        (lambda folder: folder.rmdir(), "no folder"),
        (lambda folder: (folder / "m.onnx").write_text("words"), "cannot be loaded"),
        (lambda folder: model(folder, [1, 3, 224, 224], over_time(1)), "a waveform or filterbanks"),
        (lambda folder: model(folder, [1, "t", 80], [helper.make_node("Identity", ["x"], ["y"])]), "its pooling"),
        (lambda folder: model(folder, [1, "t"], [helper.make_node("Log", ["x"], ["y"])]), "not numbers"),
        (lambda folder: model(folder, [4, "t", 80], over_time(1)), "failed on an input"),
        (lambda folder: (model(folder, [1, "t", 80], over_time(1)) / "earmark.json").write_text("[1]"), "a cosine"),
    ],
)
def test_a_folder_that_will_not_do_says_why(tmp_path, prepare, complaint):
    prepare(tmp_path)
    with pytest.raises(EarmarkError, match=complaint):
        from_folder(tmp_path)(vowel(1, LOW))
