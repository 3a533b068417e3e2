"""The real command behind a real nginx, under a sub-path, set up as the manual says."""

import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urldefrag, urljoin, urlsplit

import pytest
from tenacity import retry, stop_after_delay, wait_fixed

from tests.support.accounts import PASSWORD, share, sign_in
from tests.support.command import spawn
from tests.support.small_project import add_due_changes, small_site
from tests.support.web import Page, Visitor

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
DOCS = Path(__file__).parents[2] / "docs"
pytestmark = [pytest.mark.sqlite, pytest.mark.skipif(not NGINX, reason="needs nginx")]


def example(page, start):
    return re.search(rf"```\w+\n({start}.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


@retry(stop=stop_after_delay(60), wait=wait_fixed(0.1), reraise=True)
def wait_for(port):
    socket.create_connection(("127.0.0.1", port)).close()


@contextmanager
def listening(process, port):
    try:
        wait_for(port)
        yield
    finally:
        process.terminate()
        process.wait()


def nginx(server_block, port):
    temporary = " ".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    Path("nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log error.log; events {}\n"
        f"http {{ access_log access.log; {temporary}\n{server_block} }}"
    )
    return listening(subprocess.Popen([NGINX, "-p", Path.cwd(), "-c", "nginx.conf"]), port)


def crawl(start, base):
    """One page of each shape that can be reached. Every address on them must lie under the base."""
    seen, waiting, types = set(), [start.url], set()
    while waiting:
        reply = start.visitor.session.get(waiting.pop())
        assert reply.status_code == 200, reply.url
        assert all(each.url.startswith(f"{base}/") for each in (*reply.history, reply))
        types.add(kind := reply.headers["content-type"].partition(";")[0])
        if kind == "text/css":
            assert not re.search(r"url\(.?/", reply.text)
        for tag in Page(start.visitor, reply, None).html.find_all() if kind == "text/html" else ():
            for name in {
                "href",
                "src",
                "action",
                "formaction",
                "data-pages",
                "data-check",
            } & tag.attrs.keys():
                url = urldefrag(urljoin(reply.url, tag[name])).url
                parts = urlsplit(url)
                if parts.hostname != "127.0.0.1":  # A source's own page, or the site's.
                    continue
                assert url.startswith(f"{base}/"), (reply.url, tag[name])
                shape = re.sub(r"\d+", "0", parts.path), "csv" in parse_qs(parts.query)
                if name in ("href", "src") and shape not in seen and "/language/ru" not in url:
                    seen.add(shape)
                    waiting.append(url)
    return types


@pytest.mark.parametrize(
    "is_bare",
    [False, pytest.param(True, marks=pytest.mark.slow)],
    ids=["as documented", "prefix stripped and no Host"],
)
def test_a_team_works_under_a_sub_path(tracker, workspace, monkeypatch, is_bare):
    Path("shop/config.toml").write_text("simulated_today = 2026-03-02\n")
    with monkeypatch.context() as inside:
        inside.chdir("shop")
        tracker("import", small_site().write())
        add_due_changes(tracker)
        tracker("measure")
    public, own = free_ports()
    base = f"https://127.0.0.1:{public}/seo"
    invitation = tracker.json(f"users add ann --site shop --url {base}")["invitation"]
    token = tracker.json("tokens add deploy --site shop")["token"]

    certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = "-addext subjectAltName=IP:127.0.0.1 -out example.com.crt -keyout example.com.key"
    subprocess.run(["openssl", *certify.split(), *files.split()], check=True, capture_output=True)
    for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.setenv(variable, str(Path("example.com.crt").absolute()))
    block = re.sub("/etc/ssl/|/var/log/nginx/", "", example("serving.md", "server"))
    block = block.replace("listen 443", f"listen 127.0.0.1:{public}").replace(":8000;", f":{own};")
    if is_bare:
        block = re.sub(r"proxy_set_header.*|if \(.*", "", block).replace(f":{own};", f":{own}/;")

    server = spawn(f"serve --port {own} --url {base}")
    with listening(server, own), nginx(block, public):
        Visitor(base).open(invitation).press("Save the password", password=PASSWORD, again=PASSWORD)
        home = sign_in(base, "ann", "/seo/sites/shop")
        assert home.url == f"{base}/sites/shop"
        assert home.visitor.open(base).url.startswith(f"{base}/")
        link = share(home, "New client link", "Acme")
        assert link.startswith(f"{base}/client/")
        assert "/blog/p0" in Visitor(base).open(link).text
        assert crawl(home, base) >= {"text/html", "text/css", "text/csv"}

        curl = example("api.md", "curl").replace("https://example.com/seo", base)
        environment = os.environ | {"TOKEN": token, "COMMIT": "3fe7b43"}
        replies = [subprocess.check_output(curl, shell=True, env=environment) for _ in range(2)]
        assert [json.loads(reply)["id"] for reply in replies] == [3, 3]
        assert home.press("Sign out").url == f"{base}/sign-in"

    assert "/seo/sign-in" in Path("access.log").read_text()
    logs = [*server.communicate(), *(() if is_bare else (log.read_text() for log in Path().glob("*.log")))]
    assert not re.search(f"trk[a-z]_|{PASSWORD}", "".join(logs))
