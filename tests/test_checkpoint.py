"""The files in checkpoints/ were written by version 1 of the format, and must never be remade."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

import dynhom as dh
from dynhom.monitoring.follower import Follower
from event_tables import assert_same_steps, rows_of
from streams import FIGURES

KEPT = Path(__file__).parent / "checkpoints"
ROW = np.arange(60)
IDS = np.array(["ann", "007", "7", "Zoë", "bo"])
EDGES = {"src": IDS[ROW % 5], "dst": IDS[ROW * ROW % 7 % 5], "time": ROW / 2, "w": 1 + ROW % 3}
LABELS = {
    "node": IDS[ROW * 3 % 5],
    "time": ROW * 2 // 3,
    "label": np.array(["red", "blue", None, "red", "green", "blue", "red"])[ROW % 7],
}
OPTIONS = {"window": 6, "step": 3, "weights": "w", "expiry": 3}
LINES = [
    json.dumps(record).encode() + b"\n"
    for nth in range(40)
    for time in [f"2024-03-{7 + nth // 5:02} {4 * (nth % 5):02}:30"]
    for record in (
        {"node": nth % 6, "time": time, "label": nth * nth % 7 % 2},
        {"src": nth % 6, "dst": nth * 5 % 11 % 6, "time": time},
    )
]
CALENDAR = {"window": "all", "step": "1d", "tz": "America/New_York", "lateness": "5h"}


def half_fed():
    monitor = dh.Monitor(lateness=2, **OPTIONS)
    return monitor, monitor.update(rows_of(EDGES, ROW < 35), rows_of(LABELS, ROW < 30))


def test_version_1_goes_on_as_it_would_have():
    monitor = dh.Monitor.load(KEPT / "version1.ckpt")
    assert monitor.position == {"offset": 35}
    rest = monitor.update(rows_of(EDGES, ROW >= 35), rows_of(LABELS, ROW >= 30))
    loaded = dh.load(EDGES, LABELS, **OPTIONS)
    assert_same_steps([half_fed()[1], rest, monitor.close()], dh.homophily(loaded), FIGURES)
    assert monitor.dropped == loaded.dropped


def test_version_1_from_the_command():
    whole, resumed = [], []
    for monitor, written in (
        (dh.Monitor(**CALENDAR), whole),
        (dh.Monitor.load(KEPT / "version1-watch.ckpt"), resumed),
    ):
        follower = Follower(monitor, written.append, replay=True)
        follower.take(b"".join(LINES))
        follower.end(close=True)
    assert len(whole) == 8
    assert resumed == whole[3:]


def test_any_damage_is_refused_by_name(tmp_path):
    good, path = (KEPT / "version1.ckpt").read_bytes(), tmp_path / "hurt.ckpt"
    for at in [*range(24), *range(24, len(good), 37), len(good) - 1]:
        for data in (good[:at], good[:at] + bytes([good[at] ^ 16]) + good[at + 1 :], good + b"0"):
            path.write_bytes(data)
            with pytest.raises(dh.InputError, match=r"hurt\.ckpt.*(damaged|newer)"):
                dh.Monitor.load(path)


def test_a_newer_version_is_refused_by_name(tmp_path):
    (tmp_path / "next").write_bytes(struct.pack("<8sIQ", b"DYNHOMCK", 2, 0))
    with pytest.raises(dh.InputError, match=r"next is a checkpoint of version 2.*upgrade"):
        dh.Monitor.load(tmp_path / "next")


@pytest.mark.parametrize(
    "change",
    [
        {"classes": ["red"]},
        {"next_step": -(10**9)},
        {"default": 99},
        {"clock": None},
        {"settings": {}},
        {"edges": {"first": 9, "newest": 1, "timeless": False}},
        {"arrays": [["slot", "O", 1]]},
    ],
)
def test_a_right_checksum_does_not_vouch_for_the_content(change, tmp_path):
    good = (KEPT / "version1.ckpt").read_bytes()
    end = 20 + struct.unpack_from("<Q", good, 12)[0]
    header = json.dumps(json.loads(good[20:end]) | change).encode()
    data = good[:12] + struct.pack("<Q", len(header)) + header + good[end:-4]
    (tmp_path / "forged").write_bytes(data + struct.pack("<I", zlib.crc32(data)))
    with pytest.raises(dh.InputError, match="forged is damaged"):
        dh.Monitor.load(tmp_path / "forged")


def test_a_failed_save_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    monitor, path = dh.Monitor(), tmp_path / "state"
    monitor.save(path, position=np.int64(1))
    with pytest.raises(dh.InputError, match="position"):
        monitor.save(path, position=object())
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="No space"):
        monitor.save(path, position=2)
    assert dh.Monitor.load(path).position == 1
    assert list(tmp_path.iterdir()) == [path]
