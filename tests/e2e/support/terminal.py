"""An interactive shell on a terminal of its own, at which a test types."""

import os
import re
import select

from .process import give_to_user, wait_until

CTRL_C, CTRL_D, CTRL_Z = "\x03", "\x04", "\x1a"
PROMPT = "PROMPT>"


class Terminal:
    """What is typed is not echoed, so the screen holds only what programs print."""

    def __init__(self, box):
        self._master, self._slave = os.openpty()
        self._unread = ""
        name = os.ttyname(self._slave)
        give_to_user(name)
        # The first terminal that a session's leader opens becomes its own.
        self.shell = box.start(
            "sh", "-c", f"exec <>{name} >&0 2>&0; stty -echo -onlcr noflsh; "
                        f"PS1='{PROMPT}' exec bash --norc --noediting +o history -i")
        self.expect(PROMPT)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        os.close(self._master)
        os.close(self._slave)

    def type(self, text):
        os.write(self._master, text.encode())

    def expect(self, pattern):
        """Waits for the pattern, and returns what has been printed up to its end."""
        def find():
            while select.select([self._master], [], [], 0)[0]:
                self._unread += os.read(self._master, 1 << 16).decode()
            return re.search(pattern, self._unread)

        try:
            end = wait_until(find, repr(pattern)).end()
        except AssertionError as error:
            raise AssertionError(f"{error}; the terminal shows:\n{self._unread}") from None
        text, self._unread = self._unread[:end], self._unread[end:]
        return text

    def await_prompt(self):
        return self.expect(PROMPT).removesuffix(PROMPT)

    def run(self, line):
        self.type(line + "\n")
        return self.await_prompt()
