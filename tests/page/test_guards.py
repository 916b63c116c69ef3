"""The page with keys, with a server that fails, and beside another site. Also the report."""

import base64
import functools
import http.server
import json
import signal
import threading

import pytest
from playwright.sync_api import expect

from support.pages import ask, choose_file, press, sign_in
from support.servers import Server, run_command

READ, WRITE = "read-key-0123456789", "write-key-0123456789"
LIMITED = "limited-key-0123456789"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, quick):
    folder = tmp_path_factory.mktemp("page")
    (folder / "keys").write_text(f"read {READ} second\nwrite {WRITE}\nwrite {LIMITED} own-*\n")
    options = *quick, "--http=127.0.0.1:0", f"--keys={folder / 'keys'}"
    with Server(folder / "data", *options, key=WRITE) as running:
        for name in ("first", "second"):
            twins = [{"id": own, "text": "my pin", "answer": name} for own in "ab"]
            running.client.create_collection(name).upsert(twins)
        yield running


def test_a_key_keeps_the_chosen_faq_and_a_read_key_sees_only_what_it_can_use(visit, guarded):
    page = visit("second", "ask", guarded)
    sign_in(page, "不是密钥")
    expect(page.get_by_role("alert")).to_contain_text("That key was not accepted")
    sign_in(page, WRITE)
    expect(page.get_by_label("FAQ")).to_have_value("second")
    press(page, "Sign out")
    sign_in(page, READ)
    expect(ask(page, "my pin")).to_contain_text("in second")

    expect(page.get_by_role("option")).to_have_text(["second"])
    expect(page.get_by_role("link")).to_have_text(["Ask", "Entries", "Duplicates", "Spreadsheet"])
    buttons = page.get_by_role("main").get_by_role("button")
    expect(buttons).to_have_text(["Ask"])
    for screen, text, offered in (
        ("Entries", "my pin", []),
        ("Duplicates", "1 group", ["Skip", "Look again"]),
        ("Spreadsheet", "Every entry", ["Download for Excel", "Download as CSV"]),
    ):
        page.get_by_role("link", name=screen).click()
        expect(page.get_by_role("link", name=screen)).to_have_attribute("aria-current", "page")
        expect(page.get_by_role("main")).to_contain_text(text)
        expect(buttons).to_have_text(offered)
    page.evaluate("location.hash = 'faq=first'")
    expect(page.get_by_role("main")).to_contain_text("no FAQ named “first”")


def test_a_limited_key_makes_its_first_faq_but_not_by_an_import_that_would_pass_its_quota(
    visit, guarded
):
    page = visit("", "ask", guarded)
    sign_in(page, LIMITED)
    expect(page.get_by_text("Your key allows these names: own-…")).to_be_visible()
    page.get_by_label("Name").fill("own-faq")
    press(page, "Create")
    choose_file(page, "faq.csv", "question\nmy pin")
    press(page, "Import")
    expect(page.get_by_text("1 added")).to_be_visible()

    def call(method, **fields):
        upload = {"fileName": "faq.csv", "content": base64.b64encode(b"question\nmy pin").decode()}
        return page.request.post(
            f"{page.url.partition('#')[0]}samesay.v1.SheetService/{method}",
            data={"collection": "own-other", "upload": upload, **fields},
            headers={"authorization": f"Bearer {LIMITED}"},
        ).json()

    refused = call("ImportSheet", previewToken=call("PreviewSheet")["previewToken"])
    assert "call CreateCollection first" in refused["message"]


def test_a_hung_server_a_proxys_error_and_a_stopped_server_are_each_explained(visit, guarded):
    """It stops the server, so it is the last to use it."""
    page = visit("first", "ask", guarded)
    sign_in(page, WRITE)
    expect(result := ask(page, "my pin")).to_be_visible()
    alert = page.get_by_role("alert")

    page.clock.install()
    guarded.process.send_signal(signal.SIGSTOP)
    try:
        ask(page, "my card")
        expect(page.get_by_role("status")).to_have_text("Looking for “my card”…")
        expect(result).to_have_count(0)
        page.clock.fast_forward(20_000)
        expect(alert).to_contain_text("did not answer in time")
    finally:
        guarded.process.send_signal(signal.SIGCONT)
    press(page, "Try again")
    expect(result).to_contain_text("For “my card” in first")

    page.route("**/Match", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    ask(page, "my pin")
    expect(alert).to_contain_text("may be restarting")
    page.unroute("**/Match")

    page.get_by_role("link", name="Entries").click()
    press(page, "Add an entry")
    page.keyboard.type("Not to be lost")
    guarded.stop()
    press(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("can’t be reached")
    expect(page.get_by_label("Question", exact=True)).to_have_value("Not to be lost")


def test_with_no_keys_another_sites_page_can_neither_read_nor_write(
    browser, server, make_collection, tmp_path
):
    faq, url = (
        make_collection("my pin", encoder="tiny-encoder"),
        server.logged(r"JSON are at (\S+)"),
    )
    (tmp_path / "index.html").write_text(f'<iframe src="{url}/"></iframe>')
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    attempt = """async ([url, body]) => {
        const types = ["application/json", "text/plain", "text/plain; application/json", ""];
        const read = [];
        for (const type of types) for (const mode of ["cors", "no-cors"]) {
            const headers = type ? { "content-type": type } : {};
            const sent = fetch(url, { method: "POST", mode, headers, body: new Blob([body]) });
            read.push(await sent.then((reply) => reply.text(), () => ""));
        }
        return read.join("");
    }"""
    in_json = json.dumps({"collection": faq.name})
    in_binary = f"\n{chr(len(faq.name))}{faq.name}"
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site,
        browser.new_page() as page,
    ):
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        for call in ("SheetService/DownloadSheet", "IndexService/DeleteCollection"):
            for body in (in_json, in_binary):
                assert page.evaluate(attempt, [f"{url}/samesay.v1.{call}", body]) == ""
        assert page.frames[1].locator("#frame").count() == 0
        site.shutdown()

        page.goto(url)  # from the page's own origin, the same attempt does read
        assert "my pin" in page.evaluate(attempt, ["samesay.v1.IndexService/ListEntries", in_json])
    assert faq.count() == 1


def test_the_report_lists_unsure_queries_with_why_and_fits_a_phone(
    browser, server, make_collection, tmp_path
):
    faq = make_collection("Is flight 212 late?", "How do I change my seat?")
    rows = "Is flight 9 late?,0", "Is flight 7 late?,", "How do I change my seat?,1"
    (tmp_path / "q.csv").write_text("\n".join(["query,relevant", *rows]))
    options = "--queries=q.csv", "--html=r.html", f"--server={server.address}"
    run_command("evaluate", f"--collection={faq.name}", *options, cwd=tmp_path)
    with browser.new_page(viewport={"width": 360, "height": 700}) as page:
        page.set_content((tmp_path / "r.html").read_text())
        for text in (
            "2 of 3 queries did not get the right result",
            "Right, but unsure: 1",
            "No answer, but unsure: 1",
            "another number: 9, not 212",
            "mean reciprocal rank",
        ):
            expect(page.get_by_text(text)).to_be_visible()
        assert page.locator("td", has_text="Is flight 9 late?").bounding_box()["width"] > 300
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
