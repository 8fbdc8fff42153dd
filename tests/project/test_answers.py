"""The evidence for the answers to Part 3."""

import re

import mixture
from course.__main__ import main


def test_answers_prints_and_draws_the_evidence(tmp_path, capsys, monkeypatch):
    train_with_em = mixture.train_with_em
    monkeypatch.setattr(mixture, "train_with_em", lambda K, show: train_with_em(K, 4, show=show))
    main(["answers", "--out", str(tmp_path)])
    output = capsys.readouterr().out
    assert re.findall(r"image (\d+).*rules out all ten", output) == ["3239", "6581", "7430", "9793"]
    assert len(list(tmp_path.glob("*.png"))) == 3
    shares = [float(share) for share in re.findall(r"([\d.]+)%\n", output)]
    assert len(shares) == 10 and 5 < min(shares) < max(shares) < 20
