"""What docs/integrations.md shows, and its examples."""

import re
import time
from importlib import import_module
from types import SimpleNamespace

import pytest

from support.servers import ROOT

PROGRAMS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/integrations.md").read_text(), re.S)


@pytest.fixture(autouse=True)
def examples(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")  # it overrides the other such variables


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda text: text.split("\n\n")[0].split()[-1])
def test_each_program_prints_what_its_comments_say(server, faq, program, capsys):
    program = program.replace("http://127.0.0.1:8080", server.logged(r"JSON are at (\S+)"))
    program = program.replace("127.0.0.1:50051", server.address).replace('"faq"', repr(faq.name))
    exec(program, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*# (.*)", program) != []


def test_the_retriever_gives_nothing_when_no_entry_says_the_same(faq):
    make = import_module("langchain_retriever").SamesayRetriever
    (found,) = make(collection=faq).invoke("I forgot my PIN")
    assert faq.get(["pin"])[0].answer in found.page_content
    assert found.metadata["decision"] == "match"
    assert make(collection=faq).invoke("Who won the football last night?") == []
    assert make(collection=faq, where={"absent": 1}).invoke("I forgot my PIN") == []


@pytest.fixture
def asked():
    return []


@pytest.fixture
def cache(client, name, asked):
    def ask_model(tenant, question):
        asked.append(question)
        return f"{tenant} {len(asked)}"

    return import_module("llm_cache").AnswerCache(client, ask_model, name, lifetime=1_000)


def test_the_cache_never_gives_the_answer_to_a_near_twin_or_another_tenant(cache, asked):
    long = "Please read this. " * 200
    for first, second in (
        ("How do I enable two-factor login?", "How do I disable two-factor login?"),
        ("Convert 100 dollars to euros", "Convert 100 euros to dollars"),
        ("What is 15% of 80?", "What is 15% of 90?"),
        ("What is the capital of Austria?", "What is the capital of Australia?"),
        ("Write a poem about cats", "Write a poem about dogs"),
        ("Summarise this in one sentence", "Summarise this in one paragraph"),
        ("怎么开通短信通知", "怎么取消短信通知"),
        (f"{long} Is it true?", f"{long} Who wrote it?"),
        ("a" * 9_000, "a" * 9_000),
    ):
        assert cache.answer("acme", first) != cache.answer("acme", second), second
    assert cache.answer("acme", "How do I enable two-factor login?") == "acme 1"
    assert cache.answer("zeta", "How do I enable two-factor login?") == f"zeta {len(asked)}"


def test_the_cache_passes_over_old_entries_and_deletes_only_those(cache, client, name, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("llm_cache.time", SimpleNamespace(time=lambda: time.time() - 2_000))
        cache.answer("acme", "Where is my order?")
        cache.answer("zeta", "When do you open?")
    assert cache.answer("acme", "Where is my order?") == "acme 3"
    assert cache.expire() == 1
    assert [entry.answer for entry in client.collection(name).entries()] == ["acme 3"]
