import numpy as np
import pytest
import soundfile
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from scipy import linalg, special, stats

from ml.audio import mel
from ml.errors import EarmarkError
from ml.features import classic, load
from ml.features.encoder import Encoder, log_mel
from ml.features.extractor import at_fixed_level
from ml.features.graph import assemble
from ml.features.vectors import encode
from ml.time import Span
from tests.installation import ROOT
from tests.sounds import RATE, noise, tone, turns, vowel, wav

SPEECHLIKE = turns([120, 260])


@pytest.fixture(params=["encoder", "classic"])
def extractor(request):
    return classic.Classic() if request.param == "classic" else request.getfixturevalue("encoder")


@pytest.fixture(scope="module")
def weights(encoder):
    return load._local_weights() or hf_hub_download(load.MODEL, load.WEIGHTS, local_files_only=True)


def test_log_mel_is_what_librosa_computes_with_whispers_settings():
    from librosa.filters import mel as librosa_mel
    from scipy.signal import ShortTimeFFT, get_window

    transform = ShortTimeFFT(get_window("hann", 400), 160, RATE)
    power = np.abs(transform.stft(SPEECHLIKE.astype(float), 0, len(SPEECHLIKE) // 160, padding="even")) ** 2
    logs = np.log10(np.maximum(librosa_mel(sr=RATE, n_fft=400, n_mels=80) @ power, 1e-10))
    np.testing.assert_allclose(log_mel(SPEECHLIKE), ((np.maximum(logs, logs.max() - 8) + 4) / 4).T, atol=1e-3)


def whisper(weights, x):
    """The stem and two layers, written out plainly in float64."""
    w = {name.removeprefix("model.encoder."): value for name, value in load_file(weights).items()}

    def gelu(x):
        return x * special.ndtr(x)

    def conv(x, name):
        padded = np.pad(x, ((1, 1), (0, 0)))
        return (
            sum(padded[tap : tap + len(x)] @ w[f"{name}.weight"][:, :, tap].T for tap in range(3)) + w[f"{name}.bias"]
        )

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)

    def norm(x, name):
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * w[f"{name}.weight"] + w[
            f"{name}.bias"
        ]

    outputs = [x := gelu(conv(gelu(conv(x.astype(float), "conv1")), "conv2")[::2])]
    x = x + w["embed_positions.weight"][: len(x)]
    for layer in ("layers.0", "layers.1"):
        normed = norm(x, f"{layer}.self_attn_layer_norm")
        q, k, v = (np.split(linear(normed, f"{layer}.self_attn.{part}_proj"), 6, axis=1) for part in "qkv")
        heads = [special.softmax(q[h] @ k[h].T / 8, axis=1) @ v[h] for h in range(6)]
        x = x + linear(np.hstack(heads), f"{layer}.self_attn.out_proj")
        outputs.append(
            x := x + linear(gelu(linear(norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1")), f"{layer}.fc2")
        )
    return np.concatenate([np.hstack(outputs).mean(0), np.hstack(outputs).std(0)])


def test_the_graph_computes_whispers_first_layers(weights):
    exact = Encoder(assemble(weights, quantise=False).SerializeToString())
    np.testing.assert_allclose(exact(SPEECHLIKE), whisper(weights, log_mel(at_fixed_level(SPEECHLIKE))), atol=1e-3)


def test_int8_keeps_what_tells_real_clips_apart(encoder, weights, shared_data):
    import soundfile

    exact = Encoder(assemble(weights, quantise=False).SerializeToString())
    clips = [soundfile.read(file, dtype="float32")[0] for file in sorted((shared_data / "ravdess").iterdir())[::47]]
    a, b = (stats.zscore([each(clip) for clip in clips]) for each in (encoder, exact))
    assert ((a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)).min() > 0.97


@pytest.mark.parametrize("samples", [np.zeros(RATE), np.zeros(1), np.ones(900), tone(0.02), noise(25)], ids=len)
def test_any_segment_gives_a_finite_vector(extractor, samples):
    vector = extractor(samples.astype(np.float32)).astype(np.float16)
    assert vector.shape == ({"classic1": 910}.get(extractor.version, 2304),)
    assert np.isfinite(vector).all()


def test_gain_does_not_change_a_vector(extractor):
    np.testing.assert_allclose(extractor(SPEECHLIKE / 64), extractor(SPEECHLIKE), atol=1e-4)


def test_a_vector_does_not_depend_on_its_batch_mates(extractor, tmp_path):
    flac = wav(tmp_path / "a.flac", turns([120, 260, 180] * 14))
    intervals = [(Span(2000 * n + 500, 2000 * n + 1500), 0) for n in range(42)]
    np.testing.assert_array_equal(encode(flac, intervals, extractor)[37], encode(flac, intervals[37:38], extractor)[0])


@pytest.mark.parametrize("hz", [70, 110, 220, 440])
def test_pitch_is_found(hz):
    f0, voicing = classic.pitch(vowel(0.5, hz))
    assert f0[3:-3] == pytest.approx(hz, rel=0.02)
    assert voicing[3:-3].min() > 0.8


def test_noise_has_no_pitch():
    assert not classic.pitch(noise(0.5))[0][3:-3].any()


def test_linear_prediction_solves_the_normal_equations():
    r = np.fft.irfft(mel.power_spectra(mel.frames(vowel(0.1, 150) + noise(0.1, 0.02)), 512).astype(float))
    expected = [-linalg.solve_toeplitz(row[:8], row[1:9]) for row in r]
    np.testing.assert_allclose(classic.linear_prediction(r, 8), expected, atol=1e-3)


def test_functionals_agree_with_scipy():
    values = np.random.default_rng(0).gamma(2, size=(200, 3))
    rows = classic.functionals(values)
    expected = [stats.skew(values), stats.kurtosis(values, fisher=False), stats.iqr(values, axis=0)]
    np.testing.assert_allclose(rows[[6, 7, 10]], expected, rtol=1e-5)


@pytest.mark.parametrize("frames", [1, 4, 201])
def test_the_functionals_order_statistics_are_numpys(frames):
    values = np.random.default_rng(0).gamma(2, size=(frames, 3))
    expected = np.percentile(values, [50, 100, 0, 25, 75, 1, 99], axis=0)
    np.testing.assert_allclose(classic.functionals(values)[[1, 3, 4, 8, 9, 11, 12]], expected, rtol=1e-6)


def test_classic_vectors_are_those_that_projects_have_stored_under_this_version():
    speech = soundfile.read(ROOT / "annotation/demo/conversation.opus", 10 * RATE, dtype="float32")[0]
    vectors = [classic.Classic()(cut) for cut in (speech[24_000:25_840], speech[24_000:40_000], speech)]
    stored = np.load(ROOT / "tests" / "ml" / f"{classic.Classic.version}.npy")
    np.testing.assert_allclose(vectors, stored, rtol=1e-3, atol=1e-3)


def test_a_model_folder_replaces_the_download(encoder, weights, tmp_path, monkeypatch):
    (tmp_path / load.WEIGHTS).symlink_to(weights)
    monkeypatch.setenv("EARMARK_MODEL", str(tmp_path))
    monkeypatch.setattr(load, "_download", None)
    assert load.load_extractor("encoder", tmp_path / "graphs").version == encoder.version


@pytest.mark.parametrize(
    ("contents", "cause"), [(None, "holds no model.safetensors"), (b"<html>", "does not hold Whisper")]
)
def test_a_wrong_model_folder_is_named(tmp_path, monkeypatch, contents, cause):
    if contents:
        (tmp_path / load.WEIGHTS).write_bytes(contents)
    monkeypatch.setenv("EARMARK_MODEL", str(tmp_path))
    with pytest.raises(EarmarkError, match=cause):
        load.load_extractor("encoder", tmp_path / "graphs")
