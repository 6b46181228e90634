"""A webhook and a mail server on loopback, for Apprise to send to."""

import email.policy
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer

SECRET = "s3cr3tpath"


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.url = f"json://127.0.0.1:{self.server_port}/{SECRET}"
        self.status = 200
        # It sees each message before the reply, and may hold that back.
        self.on_message = lambda message: None
        # Those that it accepted.
        self.messages = []
        self.fetched_paths = []

    def take_titles(self):
        titles, self.messages = [message["title"] for message in self.messages], []
        return titles


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.status == 200:
            self.server.messages.append(message)
        self.server.on_message(message)
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(b"ok")  # As Slack answers.

    def do_GET(self):
        self.server.fetched_paths.append(self.path)
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class MailServer(ThreadingTCPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _MailHandler)
        self.url = f"mailto://127.0.0.1:{self.server_address[1]}?from=lake@example.com"
        self.refused = set()
        self.subjects = {}


class _MailHandler(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        recipients = []
        for line in self.rfile:
            verb, status = line[:4].upper(), 250
            if verb == b"RCPT":
                address = line.decode().partition("<")[2].partition(">")[0]
                status = 550 if address in self.server.refused else 250
                recipients += [address] * (status == 250)
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                mail = email.message_from_bytes(b"".join(iter(self.rfile.readline, b".\r\n")), policy=email.policy.SMTP)
                while recipients:
                    self.server.subjects.setdefault(recipients.pop(), []).append(mail["subject"])
            self.wfile.write(b"%d ok\r\n" % (221 if verb == b"QUIT" else status))


@contextmanager
def receiving(kind=Receiver):
    with kind() as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.shutdown()
