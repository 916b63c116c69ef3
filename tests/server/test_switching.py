import shutil
import threading

import pytest

import samesay
from support.servers import Server, run_command, wait_until

TEXTS = [f"question {n} about {n * 7919 % 1000}" for n in range(300)]
ENTRIES = [{"id": str(n), "text": text} for n, text in enumerate(TEXTS)]


def own_cosines(collection, texts):
    """A text and its stored copy have a cosine of 1 only if one encoder made both vectors."""
    results = collection.match_many(texts, top_k=1, method="embedding")
    return [result.hits[0].raw_score for result in results]


def test_queries_and_writes_during_a_switch_never_meet_a_mix(client, make_collection):
    faq, done, cosines = make_collection(*TEXTS, encoder="tiny-encoder"), threading.Event(), []
    written = []

    def use():
        while not done.is_set():
            written.append(text := f"a newer question {len(written)}")
            faq.upsert([{"id": text, "text": text}])
            cosines.extend(own_cosines(faq, [text, TEXTS[0], TEXTS[-1]]))

    user = threading.Thread(target=use)
    user.start()
    try:
        for encoder in ("tiny-other", "embedding-en", "tiny-encoder"):
            info = faq.update(encoder=encoder)
            assert (info.encoder, info.switch) == (client.get_model(encoder).name, None)
    finally:
        done.set()
        user.join()
    assert min(cosines + own_cosines(faq, TEXTS + written)) > 0.999
    assert faq.count() == len(TEXTS) + len(written) > len(TEXTS)


@pytest.mark.slow
def test_a_switch_outlives_a_kill_and_can_be_called_off(tmp_path, tiny):
    options = "--workers", 1, f"--model=old={tiny['encoder']}"
    entries = [{"id": str(n), "text": f"{TEXTS[n % 300]} and {n} more"} for n in range(3_000)]
    with Server(tmp_path / "data", *options) as server:
        faq = server.client.create_collection("c", encoder="old")
        faq.upsert(entries)
        assert faq.update(encoder="embedding", wait=False).switch
        assert faq.update(encoder="old", wait=False).switch is None
        faq.update(encoder="embedding", wait=False)
        reached = wait_until(lambda: faq.info().switch.done)
        server.process.kill()
    with Server(tmp_path / "data", *options) as server:
        faq = server.client.collection("c")
        info = faq.info()
        assert info.encoder == "old" and reached <= info.switch.done < len(entries)
        wait_until(lambda: faq.info().switch is None)
        assert faq.info().encoder == server.client.get_model("embedding").name
        assert min(own_cosines(faq, [entry["text"] for entry in entries[::100]])) > 0.999


@pytest.mark.slow
def test_update_reports_a_switchs_progress_while_it_waits(make_collection):
    texts, shown = [f"{TEXTS[n % 300]} and {n} more" for n in range(3_000)], []
    faq = make_collection(*texts, encoder="tiny-encoder")
    assert faq.update(encoder="embedding", progress=shown.append).switch is None
    assert shown == sorted(shown) and 0 < shown[-1] <= len(texts)


def test_a_switch_tunes_again_on_the_queries_that_were_given(make_collection):
    faq = make_collection(*TEXTS, encoder="tiny-encoder")
    faq.tune([(f"{text} please", [str(n)]) for n, text in enumerate(TEXTS[:60])])
    faq.delete(["0"])
    assert faq.update(encoder="tiny-other", pair_model="tiny-pair").tuned
    faq.update(tuned=False)
    assert not faq.update(encoder="tiny-encoder").tuned


def test_a_bundle_in_the_data_folder_is_registered_with_no_restart(server, make_collection, tiny):
    faq = make_collection(*TEXTS[:3], encoder="tiny-encoder")
    shutil.copytree(tiny["other"], server.data / "models/late")
    done = run_command(
        "configure", "--collection", faq.name, "--encoder", "late", "--server", server.address
    )
    assert "late" in done.stdout and faq.info().encoder == "late"
    with pytest.raises(samesay.NotFoundError, match="not registered"):
        faq.update(encoder="../models/late")
    with pytest.raises(samesay.InvalidArgumentError, match="an encoder is needed"):
        faq.update(encoder="tiny-pair")
