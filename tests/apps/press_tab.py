"""press_tab.py SETUP LINE... -- SHELL...: types each line and a tab into the shell, and prints the words it ran."""
import os
import pty
import re
import sys

separator = sys.argv.index("--")
setup, *lines = sys.argv[1:separator]
shell = sys.argv[separator + 1 :]
pid, terminal = pty.fork()
if pid == 0:
    os.execvp(shell[0], shell)


def answer_to(keys):
    os.write(terminal, keys.encode())
    seen = ""
    while not (found := re.search(r"<<(.*?)>>\r?\n", seen)):
        seen += os.read(terminal, 4096).decode(errors="replace")
    return found[1]


answer_to(f"show() {{ printf '<''<%s>''>\\n' \"$*\"; }}; {setup}; show\n")
for line in lines:
    print(answer_to(f"{line}\t\x01show \n"))
