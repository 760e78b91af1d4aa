import json
from subprocess import PIPE, Popen

with Popen(["qcvm", "repl", "--sample", "--json"], stdin=PIPE, stdout=PIPE) as game:
    assert game.stdin and game.stdout
    for command in ["player look 0 90", "player move 400 0 0", "wait 2s", "print player.origin"]:
        game.stdin.write(f"{command}\n".encode())
        game.stdin.flush()
        answer = json.loads(game.stdout.readline())
        print(answer["tick"], answer["error"] or answer["value"])
