"""Each thing that the page can do, in Chromium."""

import io

import openpyxl
from playwright.sync_api import expect

from samesay_files.entries import read_entries
from support.pages import ask, choose_file, press
from support.servers import wait_until

MARKUP = "<img src=x onerror=alert(1)><b>"
FLIGHT = {"id": "flight", "text": "Is flight 212 late?", "answer": f"No. {MARKUP}"}
SEAT = {"id": "seat", "text": "How do I change my seat?", "answer": "In the app."}


def call(page, path, **request):
    url = f"{page.url.partition('#')[0]}samesay.v1.{path}"
    return page.request.post(url, data=request).json()


def labels(page, faq):
    found = call(page, "FeedbackService/ListFeedback", collection=faq.name)["feedback"]
    return [(own["text"], own["verdict"].removeprefix("VERDICT_"), own["entryId"]) for own in found]


def undo(page):
    press(page, "Undo")
    expect(page.get_by_text("Undone.")).to_be_visible()


def test_a_result_names_its_question_and_shows_only_what_the_decision_allows(
    visit, make_collection
):
    faq = make_collection(FLIGHT, SEAT)
    page = visit(faq.name, "ask")
    result = ask(page, "is flight 212 late")
    expect(result).to_contain_text(f"For “is flight 212 late” in {faq.name}")
    expect(result.get_by_text(MARKUP)).to_be_visible()

    reason = ask(page, "Is flight 9 late?").get_by_text("another number: 9, not 212")
    expect(result).to_contain_text("Unsure")
    assert reason.bounding_box()["y"] < result.get_by_text(MARKUP).bounding_box()["y"]
    assert page.locator("img, b").count() == 0

    expect(ask(page, "who won the football last night?")).to_contain_text("No entry says the same")
    expect(result.get_by_text(SEAT["text"])).to_be_hidden()
    result.get_by_text("The closest entries").click()
    expect(result.get_by_text(SEAT["text"])).to_be_visible()
    expect(result).not_to_contain_text(SEAT["answer"])

    ask(page, " ")
    expect(page.get_by_role("alert")).to_contain_text("text is blank")


def test_a_result_is_marked_right_or_wrong_and_undo_brings_back_the_earlier_mark(
    visit, make_collection
):
    faq, text = make_collection(FLIGHT, SEAT, log_queries=True), "how can I change my seat"
    page = visit(faq.name, "ask")
    press(ask(page, text), "Right")
    expect(page.get_by_text("Marked as answered by")).to_be_visible()
    assert labels(page, faq) == [(text, "RIGHT", "seat")]

    press(ask(page, text), "Wrong")
    expect(page.get_by_text("Marked as not answered by")).to_be_visible()
    assert labels(page, faq) == [(text, "WRONG", "seat")]
    press(page, "Undo")
    expect(page.get_by_text("Is this the right answer?")).to_be_visible()
    assert labels(page, faq) == [(text, "RIGHT", "seat")]

    page.get_by_role("link", name="Review").click()
    expect(page.get_by_text("No question has been logged yet.")).to_be_visible()
    page.get_by_text("Your latest marks").click()
    press(page, "Take back")
    expect(page.get_by_text("The mark was taken back.")).to_be_visible()
    assert labels(page, faq) == []


def test_entries_are_paged_searched_added_edited_and_deleted(visit, make_collection):
    kept = {"variants": ["two\nlines"], "metadata": {"tier": 2, "team": "a"}}
    fillers = (f"Question {number}" for number in range(55))
    faq = make_collection(SEAT | kept, *fillers, encoder="tiny-encoder")
    page = visit(faq.name, "entries")
    questions = page.get_by_role("heading", level=3)
    expect(questions).to_have_count(50)
    press(page, "Show more")
    expect(questions).to_have_count(56)
    page.get_by_label("Search").fill("THE APP")
    expect(questions).to_have_text([SEAT["text"]])

    (before,) = faq.get(["seat"])
    press(page, "Edit")
    page.get_by_label("Answer").fill(MARKUP)
    page.get_by_label("team").fill("b")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    (after,) = faq.get(["seat"])
    assert (after.answer, after.variants) == (MARKUP, ["two\nlines"])
    assert after.metadata == {"tier": 2, "team": "b"}
    assert page.locator("img, b").count() == 0
    undo(page)
    assert faq.get(["seat"]) == [before]

    label = {"text": "a window please", "verdict": "VERDICT_RIGHT", "entryId": "seat"}
    call(page, "FeedbackService/AddFeedback", collection=faq.name, feedback=[label])
    press(page, "Delete")
    expect(page.get_by_text("55 entries")).to_be_visible()
    assert faq.get(["seat"]) == []
    page.keyboard.press("Control+z")
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert faq.get(["seat"]) == [before]
    assert labels(page, faq) == [("a window please", "RIGHT", "seat")]

    page.get_by_role("button", name="Add an entry").press("Enter")
    for text in ("Is there Wi-Fi?", "Yes.", "Can I get online?"):  # by keyboard alone
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("57 entries")).to_be_visible()
    expect(page.get_by_role("button", name="Add an entry")).to_be_focused()
    assert [own.variants for own in faq.entries() if own.answer == "Yes."] == [
        ["Can I get online?"]
    ]


def test_two_people_never_silently_overwrite_each_other(visit, make_collection):
    faq = make_collection(SEAT, encoder="tiny-encoder")
    page = visit(faq.name, "entries")
    press(page, "Edit")
    page.get_by_label("Answer").fill("Mine.")
    faq.upsert([SEAT | {"answer": "Theirs."}])
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Theirs.")
    expect(page.get_by_label("Answer")).to_have_value("Mine.")
    assert faq.entries()[0].answer == "Theirs."
    press(page, "Replace theirs with mine")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert faq.entries()[0].answer == "Mine."

    faq.upsert([SEAT | {"answer": "Newer."}])
    press(page, "Delete")
    expect(page.get_by_role("alert")).to_contain_text("Someone else has changed this")
    expect(page.get_by_text("Newer.")).to_be_visible()
    assert faq.count() == 1


def test_unanswered_groups_are_settled_in_place_and_with_undo(visit, make_collection):
    faq = make_collection(FLIGHT, SEAT)
    page = visit(faq.name, "review")
    page.get_by_role("switch").click()
    expect(page.get_by_text("No question has been logged yet.")).to_be_visible()
    dog, joke, leg = "Can I bring my dog?", f"tell me a joke {MARKUP}", "my knees need more room"
    faq.match_many([SEAT["text"]] * 2 + [dog] * 3 + [joke] * 2 + [leg])
    wait_until(lambda: call(page, "FeedbackService/GetUsage", collection=faq.name)["days"])
    page.reload()
    expect(page.get_by_role("region", name="Usage")).to_contain_text("25%answered, of 8 questions")
    groups = page.locator(".group:visible")
    titles = groups.get_by_role("heading", level=2)
    expect(titles).to_have_text([dog, joke, leg])
    assert page.locator("img, b").count() == 0

    press(groups.first, "Write a new entry")
    expect(page.get_by_label("Question", exact=True)).to_have_value(dog)
    page.keyboard.type("In a carrier.")
    press(page, "Save")
    expect(titles).to_have_text([joke, leg])
    assert faq.match(dog, skip_log=True).hits[0].answer == "In a carrier."
    undo(page)
    assert (faq.count(), labels(page, faq)) == (2, [])

    press(groups.nth(1), "Dismiss")
    expect(groups.nth(1)).to_be_focused()
    press(groups.nth(1), "Choose an entry")
    page.get_by_label("Search").fill("seat")
    page.get_by_role("dialog").get_by_role("button", name=SEAT["text"]).click()
    expect(titles).to_have_text([dog])
    assert labels(page, faq) == [(joke, "NONE", ""), (leg, "RIGHT", "seat")]
    press(groups.get_by_role("listitem").filter(has_text=FLIGHT["text"]), "Use this")
    expect(titles).to_have_count(0)
    undo(page)
    press(page, "Look again")
    expect(titles).to_have_text([dog])

    page.get_by_text("More about the log").click()
    press(page, "Clear the log")
    press(page.get_by_role("dialog"), "Clear the log")
    expect(page.get_by_text("Nothing is waiting.")).to_be_visible()


def test_duplicates_are_shown_with_their_answers_and_merged_with_undo(visit, make_collection):
    twin = {"id": "twin", "text": "How can I change my seat?", "answer": "At the desk."}
    faq = make_collection(FLIGHT, SEAT, twin)
    page, before = visit(faq.name, "duplicates"), faq.entries()
    left, right = (page.locator(".sides > li", has_text=own["answer"]) for own in (SEAT, twin))
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    press(right, "Merge, keeping this answer")
    expect(left).to_be_hidden()
    (merged,) = faq.get(["seat", "twin"])
    assert (merged.text, merged.variants, merged.answer) == (
        twin["text"],
        [SEAT["text"]],
        "At the desk.",
    )
    undo(page)
    assert faq.entries() == before
    press(page, "Skip")
    expect(left).to_be_hidden()


def test_a_new_faq_is_made_from_a_gbk_file_and_downloaded(visit, client, name, tmp_path):
    page = visit("", "new")
    page.get_by_label("Name").fill(name)
    press(page, "Create")
    rows = f"问题,答案\n校车要钱吗？,不收费。\n图书馆几点开门？,{MARKUP}\n,没有问题\n"
    choose_file(page, "校园.csv", rows.encode("gbk"))
    expect(page.get_by_role("alert")).to_contain_text("校园.csv, line 4")
    page.get_by_label("Leave out rows that have no question").click()
    expect(page.get_by_text("2 entries would be added")).to_be_visible()
    expect(page.get_by_text("Such as: 校车要钱吗？")).to_be_visible()
    assert (client.collection(name).count(), page.locator("img, b").count()) == (0, 0)
    press(page, "Import")
    expect(page.get_by_text("2 added, 0 changed, 0 deleted")).to_be_visible()

    for label in ("Download for Excel", "Download as CSV"):
        with page.expect_download() as started:
            press(page, label)
        started.value.save_as(file := tmp_path / started.value.suggested_filename)
        assert read_entries(file) == client.collection(name).entries()


def test_a_workbook_asks_for_its_sheet_and_columns_and_for_consent_to_a_loss(
    visit, make_collection
):
    faq = make_collection(FLIGHT, SEAT, encoder="tiny-encoder")
    book = openpyxl.Workbook()
    book.active.append(["Last year's notes"])
    for row in ("Code", "Topic", "Advice"), ("seat", SEAT["text"], "At the desk."):
        (book["Now"] if "Now" in book else book.create_sheet("Now")).append(row)
    book.save(saved := io.BytesIO())
    page = visit(faq.name, "sheet")
    choose_file(page, "faq.xlsx", saved.getvalue())
    expect(page.get_by_role("alert")).to_contain_text("Choose below which sheet")
    page.get_by_label("Sheet", exact=True).select_option("Now")
    expect(page.get_by_role("alert")).to_contain_text("which column holds what")
    expect(page.get_by_role("main")).not_to_contain_text("--")
    for label, column, cell in (
        ("Questions", "Topic", "How"),
        ("Answers", "Advice", "At"),
        ("IDs", "Code", "seat"),
    ):
        page.get_by_label(label, exact=True).select_option(column)
        expect(page.get_by_text(f"Such as: {cell}")).to_be_visible()
    expect(page.get_by_role("deletion")).to_have_text("In the app.")
    expect(page.get_by_role("insertion")).to_have_text("At the desk.")

    page.get_by_label("Also delete the entries").click()
    expect(page.get_by_text("1 entry would be deleted")).to_be_visible()
    faq.upsert([{"id": "late", "text": "Added after the preview?"}])
    page.get_by_label("Yes, I mean to do this").check()
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("nothing was imported")
    expect(page.get_by_text("2 entries would be deleted")).to_be_visible()
    press(page, "Import")
    expect(page.get_by_label("Yes, I mean to do this")).to_be_focused()
    assert faq.count() == 3
    page.keyboard.press("Space")
    press(page, "Import")
    expect(page.get_by_text("0 added, 1 changed, 2 deleted")).to_be_visible()
    assert [(own.id, own.answer) for own in faq.entries()] == [("seat", "At the desk.")]

    choose_file(page, "big.csv", b"a" * (10 * 2**20 + 1))
    expect(page.get_by_role("alert")).to_contain_text("big.csv is over 10 MB")


def test_every_screen_fits_a_phone_in_both_languages(visit, make_collection):
    faq = make_collection(SEAT | {"answer": "x" * 300}, encoder="tiny-encoder")
    page = visit(faq.name, "ask", locale="zh-CN", viewport={"width": 360, "height": 700})
    shape = """async (language) => {
        const keys = (words) => Object.entries(words).flatMap(([key, value]) =>
            typeof value === "object"
                ? keys(value).map((own) => `${key}.${own}`)
                : [`${key} ${typeof value}`]);
        return keys((await import(`/words-${language}.js`)).default);
    }"""
    assert page.evaluate(shape, "zh") == page.evaluate(shape, "en")
    for first, other in ("提问", "English"), ("Ask", "中文"):
        tabs = page.get_by_role("navigation").get_by_role("link")
        expect(tabs.first).to_have_text(first)
        for tab in tabs.all():
            tab.click()
            expect(tab).to_have_attribute("aria-current", "page")
            expect(page.locator(".waiting")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
        press(page, other)
