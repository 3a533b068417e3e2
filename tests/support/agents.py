"""What the tests of agents' memory share."""

import json
import subprocess
from pathlib import Path

SETTINGS = Path(".claude/settings.json")
JOURNAL = Path(".claude/loop-journal.md")
LESSONS = Path(".claude/lessons.md")
SKILL = Path(".claude/skills/learn-loop/SKILL.md")

BLOCKING_LESSON = (
    "lessons add --rule 'Freeze shop titles' --event 'Clicks fell' --cause 'A slow recrawl' --boundary Typos"
    " --block --section /shop --change title --must-stop '/shop/a title' --must-pass '/blog/a title'"
)


def record(tracker, tried, *more, task="fix the sitemap", result="failed", lesson="That was not it"):
    return tracker.json(
        "attempt add --task", task, "--tried", tried, "--result", result, "--lesson", lesson, *more
    )


def files_under(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def hook_command(event):
    [group] = json.loads(SETTINGS.read_text())["hooks"][event]
    [handler] = group["hooks"]
    return handler["command"]


def run_hook(command, payload, cwd):
    """Through a shell, as Claude Code runs it, and with nothing on the PATH."""
    text = payload if isinstance(payload, str) else json.dumps(payload)
    ran = subprocess.run(
        command, shell=True, input=text, cwd=cwd, env={"PATH": ""}, capture_output=True, encoding="utf-8"
    )
    assert ran.returncode == 0, ran
    return ran.stdout
