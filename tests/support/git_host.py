"""A git host on loopback, which wants a token as the password unless it is open."""

import base64
import subprocess
from http.server import BaseHTTPRequestHandler

TOKEN = "push-token-0123456789"


def host_of(root, *, is_open=False):
    class Host(BaseHTTPRequestHandler):
        def serve(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            login = base64.b64decode(self.headers.get("authorization", "")[6:])
            if not is_open and not login.endswith(f":{TOKEN}".encode()):
                self.wfile.write(b"HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic\r\n\r\n")
                return
            path, _, query = self.path.partition("?")
            env = {"PATH": "/usr/bin:/bin", "GIT_PROJECT_ROOT": str(root), "GIT_HTTP_EXPORT_ALL": "1"}
            env |= {"REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query, "REMOTE_USER": "me"}
            env["CONTENT_TYPE"] = self.headers.get("content-type", "")
            reply = subprocess.check_output(["git", "http-backend"], input=body, env=env)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

        do_GET = do_POST = serve

    return Host
