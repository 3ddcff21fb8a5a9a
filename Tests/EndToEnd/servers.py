"""Real HTTP and HTTPS servers on the loopback interface, and the APIs that the tests put on them.

A route is a `Reply`, a JSON value, or a function from a `Request` to either. Import the `serve` and `server`
fixtures to have servers that stop with the test.
"""

import gzip
import hashlib
import json
import socket
import ssl
import subprocess
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import pytest

PATIENCE = 20


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes
    client_port: int

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def json(self):
        return json.loads(self.body) if self.body else None

    def __contains__(self, text):
        return text in f"{self.target}\n{self.headers}"


@dataclass
class Reply:
    """Bytes are sent as they are, and any other body as JSON."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    chunked: bool = False
    gzipped: bool = False
    # What follows the first half of the body: "rest", "hang up" or "stall".
    then: str = "rest"


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


def linked(body, link):
    return Reply(body, headers={"Link": f'<{link}>; rel="next"'})


def in_turn(*replies):
    """Gives each reply once, and then the last for ever."""
    waiting = list(replies)
    return lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def tagged(body, headers=None):
    """Sends an ETag, and answers 304 to a client that has it."""
    tag = f'"{hashlib.sha256(repr(body).encode()).hexdigest()[:12]}"'

    def route(request):
        if request.headers["If-None-Match"] == tag:
            return Reply(status=304, headers={"ETag": tag})
        return Reply(body, headers={"ETag": tag} | (headers or {}))

    return route


def link_pages(documents):
    """Pages as json-server 0.17 does: bare lists, with a Link header."""

    def route(request):
        page, size = int(request.query.get("_page", 1)), int(request.query.get("_limit", 10))
        last = -(-len(documents) // size)
        pages = {"first": 1, "prev": page - 1, "next": page + 1, "last": last}
        links = [
            f'<http://{request.headers["Host"]}{request.path}?{urlencode(request.query | {"_page": n})}>; rel="{name}"'
            for name, n in pages.items()
            if 1 <= n <= last
        ]
        return Reply(documents[(page - 1) * size : page * size], headers={"Link": ", ".join(links)})

    return route


def envelope_pages(documents):
    """Pages as json-server 1 does: `items` is a count, `next` a number, and the last page repeats for ever."""

    def route(request):
        size = int(request.query.get("_per_page", 10))
        last = -(-len(documents) // size)
        page = min(int(request.query.get("_page", 1)), last)
        return {
            "first": 1,
            "prev": page - 1 or None,
            "next": page + 1 if page < last else None,
            "last": last,
            "pages": last,
            "items": len(documents),
            "data": documents[(page - 1) * size : page * size],
        }

    return route


class Resource:
    """A REST collection. Like recent json-server, it chooses the id of whatever is posted."""

    def __init__(self, documents):
        self.documents = [dict(document) for document in documents]
        self.next_id = 100

    def __call__(self, request):
        _, _, key = request.path[1:].partition("/")
        if not key and request.method == "GET":
            return self.documents
        if not key and request.method == "POST":
            self.next_id += 1
            self.documents.append(request.json | {"id": self.next_id})
            return Reply(self.documents[-1], 201)
        found = next((each for each in self.documents if str(each["id"]) == unquote(key)), None)
        if found is None:
            return Reply({}, 404)
        if request.method == "DELETE":
            self.documents.remove(found)
            return Reply(status=204)
        if request.method == "PUT":
            found.clear()
        found.update(request.json or {})
        return found


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        request = Request(self.command, self.path, self.headers, body, self.client_address[1])
        route = self.server.receive(request)
        reply = route(request) if callable(route) else route
        self.send(reply if isinstance(reply, Reply) else Reply(reply))

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = answer

    def send(self, reply):
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        body = gzip.compress(body) if reply.gzipped else body
        headers = {"Transfer-Encoding": "chunked"} if reply.chunked else {"Content-Length": len(body)}
        if reply.gzipped:
            headers["Content-Encoding"] = "gzip"
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()

        def write(piece):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece) if reply.chunked else piece)

        write(body[: len(body) // 2])
        if reply.then == "rest":
            write(body[len(body) // 2 :])
            write(b"")
            return
        if reply.then == "stall":
            self.server.stopping.wait(PATIENCE * 3)
        self.close_connection = True

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """`server["/path"] = route` serves that path, and those below it that have no route of their own."""

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.routes = {}
        self.requests = []
        self.arrival = threading.Condition()
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __setitem__(self, path, route):
        self.routes[path] = route

    def receive(self, request):
        route = self.routes.get(request.path, self.routes.get(request.path.rpartition("/")[0], Reply({}, 404)))
        with self.arrival:
            self.requests.append(request)
            self.arrival.notify_all()
        return route

    def await_requests(self, count):
        with self.arrival:
            assert self.arrival.wait_for(lambda: len(self.requests) >= count, PATIENCE)

    @property
    def targets(self):
        return [request.target for request in self.requests]

    @property
    def writes(self):
        return [(request.method, request.target, request.json) for request in self.requests if request.method != "GET"]

    def handle_error(self, request, client_address):
        """A client that leaves early is part of many tests."""

    def stop(self):
        if not self.stopping.is_set():
            self.stopping.set()
            self.shutdown()
            self.server_close()


def refusing_url():
    """The address of a port that was just bound and closed."""
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def make_certificate(folder, subject="IP:127.0.0.1"):
    """A self-signed certificate, with its key beside it."""
    path = folder / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
    files = ["-addext", f"subjectAltName={subject}", "-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    return path


@pytest.fixture(name="serve")
def serve_fixture():
    """A function that starts a server."""
    started = []

    def start(certificate=None):
        started.append(Server(certificate))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture(name="server")
def server_fixture(serve):
    return serve()
