"""job_shell.py STEPS COMMAND...: runs COMMAND as a job on a new terminal, as an interactive shell would.

STEPS is a JSON list. Prints what the shell and its user saw, a line for each step that looks.
"""
import fcntl, json, os, signal, sys, termios

steps, command = json.loads(sys.argv[1]), sys.argv[2:]
if os.fork():  # a group's leader cannot start a session
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
os.setsid()
keyboard, terminal = os.openpty()
fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGTTOU, signal.SIG_IGN)
signal.alarm(300)

job = os.fork()
if job == 0:
    os.setpgid(0, 0)
    if steps[0] != ["background"]:
        os.tcsetpgrp(terminal, os.getpid())
    signal.signal(signal.SIGTTOU, signal.SIG_DFL)
    for stream in range(3):
        os.dup2(terminal, stream)
    os.execvp(command[0], command)

screen = b""
for step, *words in steps:
    if step == "type":
        os.write(keyboard, words[0].encode())
    elif step == "see":
        while words[0].encode() not in screen:
            screen += os.read(keyboard, 4096)
        print("saw", words[0], screen.count(words[0].encode()))
    elif step == "count":
        print("count", words[0], screen.count(words[0].encode()))
    elif step == "kill":
        os.kill(job, words[0])
    elif step == "fg":
        os.tcsetpgrp(terminal, job)
        os.killpg(job, signal.SIGCONT)
    elif step == "wait":
        status = os.waitpid(job, os.WUNTRACED)[1]
        os.tcsetpgrp(terminal, os.getpid())
        if os.WIFSTOPPED(status):
            print("stopped by", signal.Signals(os.WSTOPSIG(status)).name)
        else:
            print("ended", os.waitstatus_to_exitcode(status))
    elif step == "modes":
        modes = termios.tcgetattr(terminal)[3]
        print("echo", bool(modes & termios.ECHO), "lines", bool(modes & termios.ICANON))
