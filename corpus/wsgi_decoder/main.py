import base64
import io
import os

from service import application

for n in range(int(os.environ.get("STEPS", 6))):
    body = base64.urlsafe_b64encode(bytes((n * k * 37) % 256 for k in range(1, 5)))
    environ = {"REQUEST_METHOD": "POST", "wsgi.input": io.BytesIO(body)}
    reply = application(environ, lambda status, headers: print(status, end=" "))
    print(b"".join(reply).decode())
