import json
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest

from annotation.api.charts import download
from ml.charts import Bars, Chart, Matrix, Reference, Series

NAMES = ["$5 and $6", "_quiet", "<b>&", "=1+1", "笑い"]
LINES = Chart(
    "costs $\\bad{ and $6\x00",
    "labels",
    "UAR",
    [
        Series(name, np.array([10, 20, 30]), [0.25, np.nan, np.float32(0.5)], [0.2, None, 0.4], [0.3, None, 0.6])
        for name in NAMES
    ],
    [Reference("all labels", 0.9)],
)
MATRIX = Matrix("Confusion", "true", "suggested", NAMES, NAMES, np.arange(25).reshape(5, 5))
BARS = Bars(
    "Recall", "label", "recall", NAMES, [0.5, None, 1, 0, 0.1], [0.25, None, 0.9, 0, 0], [0.75, None, 1, 0.2, 1]
)


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("chart", [LINES, MATRIX, BARS])
def test_users_text_stays_text_in_a_figure(chart):
    assert set(NAMES) <= set(texts(chart.figure("svg")))


def test_a_gap_is_no_zero():
    assert json.loads(LINES.as_json())["series"][0]["points"][1:] == [[20, None, None, None], [30, 0.5, 0.4, 0.6]]
    assert list(BARS.rows())[2] == ["_quiet", "", "", ""]
    assert texts(BARS.figure()).count("undefined") == 1


def test_a_chart_gives_the_same_bytes_every_time_and_in_any_thread():
    with ThreadPoolExecutor(3) as threads:
        svg, pdf, png, *again = threads.map(LINES.figure, ["svg", "pdf", "png"] * 2)
    assert [svg, pdf, png] == again
    assert (pdf[:4], png[1:4]) == (b"%PDF", b"PNG")
    assert b"Date" not in pdf + svg.replace(b"date", b"Date")


@pytest.mark.parametrize(
    "chart",
    [
        Chart("Empty", "x", "y", []),
        Chart("Empty", "x", "y", [Series("none", [], [])], is_share=False),
        Matrix("Empty", "", "", [], [], []),
        Bars("Empty", "", "", [], []),
    ],
)
def test_an_empty_chart_still_draws(chart):
    assert "Empty" in texts(chart.figure())


def test_a_download_runs_no_formula_and_has_a_plain_name():
    response = download(LINES, '../a"\r\nb', "csv")
    lines = response.content.decode().splitlines()
    assert lines[:2] == ["series,labels,UAR,low,high", "$5 and $6,10,0.25,0.2,0.3"]
    assert "'=1+1,30,0.5,0.4,0.6" in lines
    assert lines[-1] == "all labels,,0.9,,"
    assert response["Content-Disposition"] == 'attachment; filename="---a---b.csv"'
