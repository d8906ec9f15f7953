"""An OpenAI-compatible endpoint: a server of our own that fails on demand, and a real one."""

import json
import os
import re
import signal
import socket
import subprocess
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from commands import mixlingual
from public_models import needs

from fairseq_mixlingual import InputError, Summarizer

KEY = "sk-test-0123456789"
REST = " The council has promised to repair the road before the winter comes." * 3


def article(number):
    return f"Storm number {number} has closed the harbour road.{REST}"


def opening(text):
    return text[: text.index(".") + 1]


def text_of(request):
    return re.search(r"(?s)>\n(.*)\n</", request["messages"][0]["content"])[1]


class Handler(BaseHTTPRequestHandler):
    """`server.answer(request, tries)` gives a text, a choice, a (status, error), or None to cut."""

    def do_POST(self):
        server, request = (
            self.server,
            json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
        )
        with server.lock:
            server.requests.append(request)
            server.keys.add(self.headers["Authorization"])
            server.tries[text_of(request)] += 1
            tries, server.busy = server.tries[text_of(request)], server.busy + 1
            server.most_busy = max(server.most_busy, server.busy)
        answer = server.answer(request, tries)
        with server.lock:
            server.busy -= 1
        if answer is None:
            return self.connection.shutdown(socket.SHUT_RDWR)
        status, body = answer if isinstance(answer, tuple) else (200, completion(answer))
        body = json.dumps(body if status == 200 else {"error": body}).encode()
        self.send_response(status)
        for name, value in (
            ("Content-Type", "application/json"),
            ("Content-Length", len(body)),
            ("Retry-After-Ms", 10),
            ("Location", f"{server.url}/elsewhere"),
        ):
            self.send_header(name, str(value))
        self.end_headers()
        return self.wfile.write(body)

    def log_message(self, *_):
        pass


def completion(answer):
    choice = {"message": {"content": answer}} if isinstance(answer, str) else answer
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return {"choices": [{"finish_reason": "stop", **choice}], "usage": usage}


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_):  # the client has hung up
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with Server(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.requests, server.keys, server.tries = [], set(), Counter()
        server.lock, server.busy, server.most_busy = threading.Lock(), 0, 0
        server.answer = lambda request, tries: opening(text_of(request))
        server.flags = ["openai:mock", "--base-url", server.url]
        server.load = lambda **more: Summarizer.load("openai:mock", base_url=server.url, **more)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def lines(count):
    return "".join(f"{article(number)}\n" for number in range(count))


def test_200_texts_come_out_whole_and_in_order_despite_faults(server):
    def answer(request, tries):
        number = int(re.search(r"\d+", text_of(request))[0])
        fault = number % 20 if tries <= 1 + number % 2 else None
        time.sleep(2 if fault == 4 and number < 50 else 0.002 * (number % 7))
        faults = {1: (429, {"message": "slow down"}), 2: (500, {"message": "oops"}), 6: None}
        return faults.get(fault, opening(text_of(request)))

    server.answer = answer
    done = mixlingual("summarize", *server.flags, "--timeout", 1, stdin=lines(200))
    assert done.out.splitlines() == [opening(article(number)) for number in range(200)]
    assert "used 20,000 prompt tokens and 2,000 completion tokens in 200 requests" in done.err
    assert server.most_busy > 1 and len(server.requests) >= 243
    assert server.keys == {f"Bearer {KEY}"}


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_no_reply_is_paid_for_twice_after_a_stop(server, tmp_path, stop):
    (tmp_path / "in").write_text(lines(60))
    flags = [*server.flags, "--input", tmp_path / "in", "--output", tmp_path / "out"]
    paid, go_on = [], threading.Event()

    def answer(request, tries):
        if len(server.requests) > 45 and not go_on.is_set():
            go_on.wait()
            return (400, {"message": "stopped"})
        paid.append(text_of(request))
        return opening(text_of(request))

    server.answer = answer
    with subprocess.Popen(["mixlingual", "summarize", *map(str, flags)]) as first:
        while len(server.requests) < 45 + 8 and first.poll() is None:
            time.sleep(0.01)
        first.send_signal(stop)
        time.sleep(0.1)
        go_on.set()
    assert not (tmp_path / "out").exists() and 32 < len(paid) <= 45
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())
    mixlingual("summarize", *flags)
    assert sorted(paid) == sorted(lines(60).splitlines())
    assert sorted(os.listdir(tmp_path)) == ["in", "out"]


@pytest.mark.parametrize(
    ("status", "error", "cure"),
    [
        (401, {"message": f"Incorrect API key provided: {KEY}"}, "set OPENAI_API_KEY"),
        (404, {"message": "no such model"}, "check the model's name"),
        (429, {"message": "pay", "code": "insufficient_quota"}, "add credit"),
        (307, {}, "check the model's name, and --base-url"),
    ],
)
def test_a_fault_that_no_text_has_stops_the_job_and_hides_the_key(server, status, error, cure):
    server.answer = lambda *_: (status, error)
    done = mixlingual("summarize", *server.flags, "--concurrency", 2, stdin=lines(50), check=False)
    assert cure in done.error and KEY not in done.err + done.out and len(server.tries) <= 2


@pytest.mark.parametrize(
    "refusal",
    [
        {"message": {"content": None, "refusal": "No."}},
        {"message": {"content": "Storm"}, "finish_reason": "content_filter"},
        (400, {"message": "filtered", "code": "content_filter"}),
        "I'm sorry, but I can't help with that.",
    ],
)
def test_a_refusal_costs_only_its_text(server, refusal):
    server.answer = lambda request, _: (
        refusal if " 1 " in text_of(request) else opening(text_of(request))
    )
    first, second = server.load().details([article(0), article(1)])
    assert first.text and second.is_withheld and second.problems[0].kind == "refused"
    assert len(server.requests) == 2


def test_a_text_that_keeps_failing_costs_only_itself(server):
    server.answer = lambda request, _: (
        (500, {}) if " 1 " in text_of(request) else opening(text_of(request))
    )
    found = server.load().details([article(number) for number in range(4)])
    assert [each.is_withheld for each in found] == [False, True, False, False]
    assert sorted(server.tries.values()) == [1, 1, 1, 7]


@pytest.mark.parametrize(
    ("first", "reminder"),
    [
        ("", "must not be empty"),
        ("Storm number 77 has closed the harbour road.", "no number"),
        ("Der Sturm hat die Straße am Hafen für lange Zeit gesperrt.", ""),
        (
            {"message": {"content": "Storm number 5 has closed the"}, "finish_reason": "length"},
            "brief",
        ),
    ],
)
def test_a_faulty_reply_is_asked_for_again(server, first, reminder):
    server.answer = lambda request, tries: first if tries == 1 else opening(text_of(request))
    assert server.load().summarize([article(5)]) == [opening(article(5))]
    assert reminder in server.requests[1]["messages"][0]["content"]


def test_a_cut_reply_ends_with_its_last_whole_sentence(server):
    cut = {"message": {"content": f"{opening(article(5))} The council"}, "finish_reason": "length"}
    server.answer = lambda *_: cut
    assert server.load().summarize([article(5)]) == [opening(article(5))]


def test_a_reasoning_model_gets_its_own_parameters_and_room_to_think(server):
    def answer(request, tries):
        for name in request.keys() & {"max_tokens", "temperature"}:
            return 400, {"message": "Unsupported", "param": name, "code": "unsupported_parameter"}
        if request["max_completion_tokens"] < 1000:
            return {"message": {"content": ""}, "finish_reason": "length"}
        return opening(text_of(request))

    server.answer = answer
    assert server.load().summarize([article(5)]) == [opening(article(5))]


def test_a_text_that_does_not_fit_is_condensed(server):
    too_long = 400, {"message": "maximum context length", "code": "context_length_exceeded"}
    server.answer = lambda request, _: (
        too_long if len(text_of(request)) > 900 else opening(text_of(request))
    )
    text = " ".join([article(5), *(f"Street {number} is flooded." for number in range(200))])
    assert server.load().summarize([text]) == [opening(text)]


def test_a_control_is_checked_and_asked_for_again(server):
    def answer(request, tries):
        is_told = 'Use the exact term "council"' in request["messages"][0]["content"]
        return "The council will repair the road." if is_told and tries > 2 else opening(article(5))

    server.answer, summarizer = answer, server.load()
    assert "council" in summarizer.summarize([article(5)], require="council")[0]
    assert summarizer.details([article(5)], require="mayor")[0].problems[0].kind == "controls"
    assert summarizer.usage["prompt_tokens"] == 100 * len(server.requests)
    with pytest.raises(InputError, match="an endpoint cannot do `beam`"):
        summarizer.summarize([article(5)], beam=4)


def test_it_translates_wherever_a_translator_is_taken(server, tmp_path):
    german = {
        "The bridge is closed.": "Die Brücke ist gesperrt.",
        "Bridge closed": "Brücke gesperrt",
    }
    server.answer = lambda request, _: f"Translation: {german[text_of(request)]}"
    (tmp_path / "a.csv").write_text("text,title\nThe bridge is closed.,Bridge closed\n")
    flags = ["--translator", *server.flags]
    done = mixlingual(
        *("translate-corpus", tmp_path / "a.csv", tmp_path / "out", "--fields", "text,title"),
        *("--lang", "en", "--into", "de", "--no-filter", *flags),
    )
    assert (
        "Brücke gesperrt" in (tmp_path / "out/pairs.jsonl").read_text() and "1 requests" in done.err
    )
    assert not any(KEY.encode() in path.read_bytes() for path in (tmp_path / "out").iterdir())
    flags += ["--source-lang", "en", "--target-lang", "de"]
    done = mixlingual("baseline", "tetran", *flags, stdin="The bridge is closed.\n")
    assert done.out == "Die Brücke ist gesperrt.\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["openai:mock"], "name an endpoint's model and its address"),
        (["openai:mock", "--base-url", "127.0.0.1:9"], "is no address"),
        (["openai:mock", "--base-url", f"http://me:{KEY}@127.0.0.1:9"], "must hold no secret"),
        (["mock", "--base-url", "http://127.0.0.1:9"], "named openai:NAME"),
    ],
)
def test_no_text_is_sent_without_a_plain_address(server, flags, message):
    done = mixlingual("summarize", *flags, stdin=lines(1), check=False)
    assert message in done.error and KEY not in done.err


@pytest.mark.slow
def test_transformers_serve_writes_what_the_local_model_does(tmp_path):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    needs(name)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["transformers", "serve", name, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--device", "cpu", "--dtype", "float32"]
    texts, options = [article(1), article(22)], {"max_len": 20, "raw": True}
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as real,
    ):
        try:
            expected = Summarizer.load(name).summarize(texts, **options)
            while real.poll() is None and "Uvicorn running" not in (tmp_path / "log").read_text():
                time.sleep(0.2)
            assert real.poll() is None, (tmp_path / "log").read_text()
            served = Summarizer.load(f"openai:{name}", base_url=f"http://127.0.0.1:{port}/v1")
            assert served.summarize(texts, **options) == expected
            assert served.usage["completion_tokens"] > 10
        finally:
            real.kill()
