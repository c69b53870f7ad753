"""Inputs by URL, from servers on loopback."""

import http.server
import threading

import boto3
import pytest
from moto.server import ThreadedMotoServer

import reporter
from reporter.cli import main
from reporter.config import web

TEXT = "id,y_true,y_pred\n1,1,1\n2,0,1\n"
ALL = "html,json,md,csv,junit"


@pytest.fixture
def bucket(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address = "http://{}:{}".format(*server.get_host_and_port())
    for name, value in {
        "ENDPOINT_URL": address,
        "ACCESS_KEY_ID": "key",
        "SECRET_ACCESS_KEY": "secret",
        "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    yield boto3.resource("s3").create_bucket(Bucket="runs")
    server.stop()


def test_s3_files_patterns_and_folders(work, bucket):
    header, first, second = TEXT.splitlines(keepends=True)
    for key, body in {
        "a.csv": TEXT,
        "b.csv": TEXT,
        "c/part-0.csv": header + first,
        "c/part-1.csv": header + second,
        "c/_SUCCESS": "",
    }.items():
        bucket.put_object(Key=key, Body=body)
    work.write("r.yaml", "models: ['s3://runs/*.csv', 's3://runs/c']\nmax_age: 1h\noutput: {formats: [csv]}")
    assert work.run("build", "r.yaml").returncode == 0
    table = (work.folder / "reports/r/metrics.csv").read_text()
    assert all(f'"{model}","accuracy","","",2,0.5,' in table for model in "abc")
    assert "Unchanged" in work.run("build", "r.yaml").stdout
    bucket.put_object(Key="b.csv", Body=TEXT.replace("0,1", "0,0"))
    assert "Wrote" in work.run("build", "r.yaml").stdout
    done = work.run("compare", "s3://runs/absent.csv")
    assert (done.returncode, "no such file" in done.stderr) == (2, True)


class Site(http.server.BaseHTTPRequestHandler):
    """Knows only GET and no Range. It plays `server.script` first, and then serves the file."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        step = self.server.script.pop(0) if self.server.script else 200
        if step == "silent":
            self.rfile.read()
            return
        self.send_response(step if isinstance(step, int) else 200 if step == "cut" else 302)
        self.send_header("Location", step)
        self.send_header("Last-Modified", self.date_time_string())
        self.send_header("Content-Length", str(len(TEXT)))
        self.end_headers()
        self.wfile.write(TEXT[: -6 if step == "cut" else None].encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch):
    for name in ("http_proxy", "no_proxy", "HTTP_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(web, "PAUSES", (0, 0, 0))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.script, server.requests, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def compare(url, *flags):
    return main(["compare", url, "--out", "out", "--format", ALL, *flags])


def test_a_second_build_needs_no_range_requests(work, site, capsys):
    assert [compare(f"{site.url}/a.csv", "--set", "max_age=1h") for _ in range(2)] == [0, 0]
    assert "Unchanged" in capsys.readouterr().out
    site.script = [200, "cut"]  # for the date, and for the hash
    compare(f"{site.url}/a.csv", "--set", "max_age=1h")
    assert "Unchanged" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("script", "code", "requests"),
    [
        ([503, 429, "cut"], 0, 4),
        ([503] * 9, 3, 4),
        (["cut"] * 9, 3, 4),
        ([404], 2, 1),
        ([403], 2, 1),
        (["silent"], 3, 1),
    ],
)
def test_passing_faults_are_tried_again(work, site, monkeypatch, capsys, script, code, requests):
    monkeypatch.setattr(web, "SILENCE_SECONDS", 0.2 if "silent" in script else 20)
    site.script = list(script)
    assert (compare(f"{site.url}/a.csv?token=SECRET"), len(site.requests)) == (code, requests)
    assert "SECRET" not in "".join(capsys.readouterr())
    assert code or reporter.load("out/results.json").rows == 2


def test_a_signed_url_is_sent_as_given(work, site):
    path = "/a%2Fb%7E%3a.csv?sig=x%2By%2f%3D+z&when=12:00&set=[a]*"
    assert compare(site.url + path) == compare(f"{site.url}/my é.csv") == 0
    assert [sent for sent, _ in site.requests] == [path, "/my%20%C3%A9.csv"]


def test_proxy_variables_are_followed(work, site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    compare(f"{site.url}/a.csv")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    compare(f"{site.url}/b.csv")
    assert [sent for sent, _ in site.requests] == [f"{site.url}/a.csv", "/b.csv"]  # a proxy is sent the whole URL


def test_credentials_reach_their_host_and_nothing_else(work, site, capsys):
    site.script = ["/b.csv", f"http://localhost:{site.server_port}/c.csv"]
    assert compare(site.url.replace("//", "//user:SECRET@") + "/a.csv?token=SECRET") == 0
    assert [password for _, password in site.requests] == ["Basic dXNlcjpTRUNSRVQ="] * 2 + [None]
    assert "SECRET" not in "".join(capsys.readouterr())
    assert not any(b"SECRET" in path.read_bytes() for path in (work.folder / "out").iterdir())
