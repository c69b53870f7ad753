"""Inputs by URL, from servers on loopback."""

import functools
import http.server
import threading

import boto3
import pytest
from moto.server import ThreadedMotoServer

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


def test_credentials_in_a_url_reach_no_output(work):
    work.write("site/a.csv", TEXT)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=work.folder / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://user:SECRET@127.0.0.1:{server.server_port}/a.csv?token=SECRET"
        runs = [
            work.run("compare", address, "--out", "out", "--format", ALL, "--set", "max_age=1h")
            for address in (url, url.replace("a.csv", "b.csv"))
        ]
        server.shutdown()
    runs.append(work.run("compare", url))
    assert [done.returncode for done in runs[:2]] == [0, 2]
    assert runs[2].returncode
    assert not any("SECRET" in done.stdout + done.stderr for done in runs)
    assert not any(b"SECRET" in path.read_bytes() for path in (work.folder / "out").iterdir())
