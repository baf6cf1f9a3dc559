"""A media file that names another file or a URL. Both are the test's own, and it watches whether they are touched."""

import ctypes
import os
import re
import socket
import struct
from contextlib import suppress
from pathlib import Path
from threading import Thread

import av
import pytest
from PIL import Image

from ml.audio.decode import UnreadableAudio
from ml.audio.load import load
from tests.faults.corpus import Corpus, talk
from tests.faults.services import free_port
from tests.faults.traps import PATIENCE_S
from tests.installation import eventually
from tests.sounds import LOW, encoded, turns, wav

IN_OPEN = 0x20


class Bait:
    """A folder of recordings and a listener on the loopback, which nothing is to open."""

    def __init__(self, folder):
        self.folder, self.file = folder, wav(folder / "private.wav", turns([LOW]))
        encoded(folder / "private.ts", turns([LOW]), "aac")
        self.movie = encoded(folder / "private.mov", turns([LOW]), "aac").read_bytes()
        Image.new("RGB", (8, 8)).save(folder / "frame1.png")
        libc = ctypes.CDLL(None)
        self._opens = libc.inotify_init1(os.O_NONBLOCK)
        for file in folder.iterdir():
            assert libc.inotify_add_watch(self._opens, bytes(file), IN_OPEN) > 0
        self._listener, self._calls = socket.create_server(("127.0.0.1", 0)), 0
        self.host = f"127.0.0.1:{self._listener.getsockname()[1]}"
        Thread(target=self._listen, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        os.close(self._opens)

    def was_touched(self):
        """Since this was last asked."""
        calls, self._calls = self._calls, 0
        with suppress(BlockingIOError):
            return bool(os.read(self._opens, 1 << 20))
        return calls > 0

    def _listen(self):
        with suppress(OSError):
            while True:
                with self._listener.accept()[0]:
                    self._calls += 1  # before the caller is let go


def hls(target):
    return f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST\n"


def concat(target):
    return f"ffconcat version 1.0\nfile '{target}'\n"


def dash(target):
    return (
        '<?xml version="1.0"?><MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" '
        'profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" mediaPresentationDuration="PT2S"><Period>'
        '<AdaptationSet contentType="audio"><Representation id="0" mimeType="audio/mp4" bandwidth="1">'
        f"<BaseURL>{target}</BaseURL></Representation></AdaptationSet></Period></MPD>"
    )


def sdp():
    return f"v=0\no=- 0 0 IN IP4 127.0.0.1\ns=a\nc=IN IP4 127.0.0.1\nt=0 0\nm=audio {free_port()} RTP/AVP 0\n"


def referring(movie, target):
    """The movie without its sound, and with an alias record that says which file has that."""
    path = b"disk:" + bytes(target).lstrip(b"/").replace(b"/", b":")
    name = target.name.encode()
    alias = bytes(10) + struct.pack(">28p12x64p16xHH16x", b"disk", name, 1, 1)
    alias += struct.pack(">HH", 2, len(path)) + path + bytes(len(path) % 2) + b"\xff\xff\0\0"
    entry = struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias
    at = movie.rindex(b"dref") + 12
    changed = bytearray(movie[:at] + entry + movie[at + 12 :])
    for atom in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        size = movie.index(atom, movie.rindex(b"moov")) - 4
        struct.pack_into(">I", changed, size, int.from_bytes(movie[size : size + 4]) + len(entry) - 12)
    start, end = movie.index(b"mdat") + 4, movie.rindex(b"moov") - 4
    changed[start:end] = bytes(end - start)
    return bytes(changed)


def lures(bait):
    """Files' contents, by names with their proper extensions. They are to lie beside the bait."""
    url, stream = f"http://{bait.host}/private.ts", bait.folder / "private.ts"
    texts = {
        "hls-file.m3u8": hls(stream),
        "hls-url.m3u8": hls(url),
        "hls-key.m3u8": hls(stream).replace("#EXTINF", f'#EXT-X-KEY:METHOD=AES-128,URI="{url}"\n#EXTINF'),
        "hls-master.m3u8": f"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nhttp://{bait.host}/a.m3u8\n",
        "concat-beside.ffconcat": concat("private.wav"),
        "concat-file.ffconcat": concat(bait.file),
        "concat-url.ffconcat": concat(url),
        "dash-file.mpd": dash(bait.folder / "private.mov"),
        "dash-url.mpd": dash(f"http://{bait.host}/private.mp4"),
        "session.sdp": sdp(),
        "frame%d.png": "no picture",
        "concat:private.wav": "no sound",
        "file:private.wav": "no sound",
        f"tcp:{bait.host}": "no sound",
    }
    movie = referring(bait.movie, bait.folder / "private.mov")
    return {name: text.encode() for name, text in texts.items()} | {"alias.mov": movie}


@pytest.fixture
def bait(tmp_path, monkeypatch):
    for proxy in ("http_proxy", "HTTP_PROXY"):
        monkeypatch.delenv(proxy, raising=False)
    bait = Bait(tmp_path / "files")
    monkeypatch.chdir(bait.folder)
    yield bait
    bait.close()


def lay(bait, *extensions):
    """Each lure under its own name, and with each of the extensions."""
    files = {Path(name + ending): data for name, data in lures(bait).items() for ending in ("", *extensions)}
    for file, data in files.items():
        file.write_bytes(data)
    return list(files)


def test_the_lures_work_on_a_decoder_that_allows_it(bait):
    allowing = {"protocol_whitelist": "file,http,tcp,concat,crypto", "safe": "0", "enable_drefs": "1"}
    # SDP would only listen, and FFmpeg takes no URL without its slashes.
    for file in [each for each in lay(bait) if not each.name.startswith(("session", "tcp"))]:
        if file.suffix != ".mpd" or ("dash" in av.formats_available and av.ContainerFormat("dash").is_input):
            name = str(file) if ":" in file.name else str(file.resolve())
            with suppress(av.FFmpegError), av.open(name, options=allowing) as container:
                next(container.demux())
            assert bait.was_touched(), file


def test_no_lure_works_under_any_extension(bait):
    for file in lay(bait, ".wav", ".mp3", ".mp4", ".m3u8", ".avi", ".png", ".%d", ".sdp"):
        for path in (file, file.resolve()):
            with pytest.raises(UnreadableAudio):
                load(path)
            assert not bait.was_touched(), path


@pytest.mark.parametrize("name", ["frame%d.wav", "concat:private.wav", "100%.wav", "pipe:0"])
def test_a_recording_with_such_a_name_is_just_a_recording(bait, name):
    Path(name).write_bytes(talk())
    assert len(load(Path(name))) == 24 * 16_000
    assert not bait.was_touched()


def test_no_lure_works_by_any_route(site, bait, tmp_path):
    corpus, files = Corpus(site.address, site.visitor), [file.resolve() for file in lay(bait, ".wav")]
    for file in files:
        corpus.upload(file.name, file.read_bytes())
    eventually(lambda: [job["state"] for job in corpus.every("jobs/")].count("failed") == len(files), PATIENCE_S)
    assert corpus.recordings() == []

    (voice := tmp_path / "voice.wav").write_bytes(talk())
    site("enrol", corpus.name, "first", voice)
    rows = [f"{file.name},{n % 2}\n" for n, file in enumerate(files)]
    (task := bait.folder / "task.csv").write_text("file,label\n" + "".join(rows))
    for command in [
        ("add", corpus.name, *files),
        ("enrol", corpus.name, "second", *files),
        ("verify", corpus.name, *files),
        ("mix", *files, "-o", tmp_path / "mixed"),
        ("simulate", task, "--features", "classic"),
    ]:
        said = site(*command, status=1).stderr
        assert re.search(r"\.(m3u8|ffconcat): it is not audio", said), said
    assert not bait.was_touched()
