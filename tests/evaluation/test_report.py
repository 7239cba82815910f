"""The HTML report, rendered in Chromium."""

import pytest
from helpers import build_example
from predictions import build_prediction, build_structured_example, join_requests

from modeling_msim import evaluate
from modeling_msim.evaluation.analysis import Analysis
from modeling_msim.evaluation.comparison import Comparison
from modeling_msim.evaluation.report import write_report
from modeling_msim.evaluation.report_entries import build_confusion_matrix
from modeling_msim.evaluation.result import Evaluation

INTENTS = [f"a_long_intent_name_{number:03}" for number in range(150)]
PAIRS = [
    *(
        (build_example(f"text {index} {step}", intent), build_prediction(f"text {index} {step}", INTENTS[index - step]))
        for index, intent in enumerate(INTENTS)
        for step in range(5)
    ),
    *(
        (
            build_example(f"often {index}", INTENTS[70]),
            build_prediction(f"often {index}", INTENTS[99], score=index / 10),
        )
        for index in range(7)
    ),
    (build_example("to [city:Oslo]", INTENTS[0]), build_prediction("[city:to Oslo]", INTENTS[0])),
    (build_example("correctly rejected"), build_prediction("correctly [city:rejected]", None, INTENTS[0])),
    (build_example("😀", INTENTS[1]), build_prediction("😀", None)),
]
ERROR_COUNT = 150 * 4 + 7 + 1


@pytest.fixture(scope="module")
def report_url(tmp_path_factory):
    references, predictions = map(list, zip(*PAIRS, strict=True))
    new = Analysis(references, predictions, INTENTS, [False] * len(PAIRS))
    old = [build_prediction("text 0 0", INTENTS[5]), build_prediction("text 0 1", INTENTS[0]), *predictions[2:]]
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(Evaluation(new, comparison=Comparison(new, Analysis(references, old), "v1")), "150 intents", path)
    return path.as_uri()


@pytest.fixture
def report(page, report_url):
    page.goto(report_url)
    return page


def get_listed_texts(page):
    """Return the text of each visible utterance."""
    return page.locator("li:visible div:first-of-type .text").all_text_contents()


@pytest.mark.parametrize("width", [1280, 360])
def test_click_on_confused_pair_filters_and_focuses_utterances(page, report_url, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(report_url)
    page.click("#pairs tbody tr")
    assert get_listed_texts(page) == [f"often {index}" for index in reversed(range(7))]
    assert 0 < page.locator("li").first.bounding_box()["y"] < 400
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate("document.activeElement.matches('#utterances h2')")
    page.go_back()
    page.locator("#filter").wait_for(state="hidden")
    assert page.text_content("#category-intent output") == str(ERROR_COUNT)


def test_headline_matrix_and_lists_have_equal_error_counts(report):
    assert report.text_content(".metrics b") == f"{1 - ERROR_COUNT / len(PAIRS):.1%}"
    assert f"{ERROR_COUNT} have an incorrect intent" in report.text_content("#headline")
    assert sum(map(int, report.locator("#matrix .error").all_text_contents())) == ERROR_COUNT
    assert report.locator("h3:visible").all_text_contents() == [
        f"Incorrect intent: {ERROR_COUNT}",
        "Correct intent, incorrect slots: 1",
    ]
    report.click("#matrix summary")
    cell = report.locator("#matrix .error").last
    cell.click()
    assert report.text_content("#category-intent output") == f"{cell.text_content()} of {ERROR_COUNT}"
    report.click("#category-intent .more")
    assert len(get_listed_texts(report)) == 225


def test_sorting_filters_and_search_update_visible_rows(report):
    report.click("#intents button:text('Recall')")
    assert report.text_content("#intents tbody th") == INTENTS[70]
    report.click("#intents button:text('Recall')")
    assert report.text_content("#intents tbody th") == "(out of scope)"
    report.click("#slots tbody a")
    assert get_listed_texts(report) == ["to Oslo"]
    report.get_by_text("1 fixed").click()
    assert get_listed_texts(report) == ["text 0 0"]
    report.get_by_text("1 regressed").click()
    assert get_listed_texts(report) == ["text 0 1"]
    report.click("#filter")
    report.fill("#search", "OSLO city")
    assert get_listed_texts(report) == ["to Oslo"]
    report.fill("#search", "😀")
    assert "no readable text" in report.inner_text("li") and "%" not in report.inner_text("li")
    report.fill("#search", "correctly")
    assert get_listed_texts(report) == [] and report.is_visible("#empty")


def test_markup_in_data_is_rendered_as_text(checkpoint, page, tmp_path):
    markup = "</script><script>document.title='ran'</script> =1+1"
    label = '"><b>new</b>'
    data = [build_example("查一下[city:上海]的天气", "get_weather"), build_example(f'["><i>:{markup}] 😀', label)]
    evaluate(checkpoint, data, report=tmp_path / "report.html")
    requested_urls = []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    page.click("#pairs tbody a")
    assert get_listed_texts(page) == [f"{markup} 😀"] and label in page.text_content("#filter")
    assert page.locator("script").count() == 1 and page.locator("i, link, img, b:text('new')").count() == 0
    assert label in page.text_content("#matrix") and page.locator("svg circle").count() > 0 and len(requested_urls) == 1


def test_confusion_matrix_includes_most_confused_pair_of_rarely_confused_intents():
    pairs = [(expected, predicted) for expected in INTENTS[:30] for predicted in INTENTS[:30]] + [("a", "b")] * 3
    references = [build_example("x", expected) for expected, _ in pairs]
    analysis = Analysis(references, [build_prediction("x", predicted) for _, predicted in pairs])
    names = build_confusion_matrix(analysis.results).names
    assert {"a", "b", "(others)"} <= set(names) and len(names) == 21


def test_report_shows_requests_exclusions_groups_and_values(page, tmp_path):
    misspelled = build_example("a [size:meduim] one", "order")
    misspelled["slots"][0]["value"] = "medium"
    references = [
        build_example("the card payment failed", "order"),
        build_structured_example("[top@1:ham] no [-top@1:egg] and [top@2:tuna]", "order"),
        misspelled,
    ]
    predictions = [
        join_requests(
            build_prediction("the card", "inform", score=1.0), build_prediction("payment failed", None, "pay")
        ),
        build_prediction("[top@1:ham] no [-top@2:egg] and [top@2:tuna]", "order"),
        build_prediction("a [size:meduim] one", "order", score=0.5),
    ]
    predictions[2]["slots"][0]["value"] = "meduim"
    write_report(Evaluation(Analysis(references, predictions)), "orders", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator(".request").all_inner_texts() == [
        "the card → inform (100.0%)",
        "payment failed → rejected as unfamiliar; top-ranked: pay",
    ]
    labels = page.locator("mark.excluded, mark.mismatch").evaluate_all("marks => marks.map(mark => mark.dataset.slot)")
    assert labels == ["excluded top:1", "excluded top:2", "size = medium", "size"]
    assert page.get_by_text("incorrect groups").count() == 1
