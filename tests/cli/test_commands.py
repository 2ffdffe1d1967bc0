"""The command line as a whole. `python -m tests.cli.test_commands` rewrites docs/commands.md."""

import subprocess

import pytest

import aioverlay
from aioverlay.cli.tree import build
from tests.support.command import EXAMPLES, ROOT, run

REFERENCE = ROOT / "docs/commands.md"
HEAVY = {"pydantic", "rich", "prompt_toolkit", "numpy", "onnxruntime", "httpx2", "sounddevice", "jsonschema"}


def helps(command=None, name="aioverlay", parent=None):
    command = command or build()
    context = command.context_class(command, parent, name, terminal_width=100, **command.context_settings)
    yield context.command_path, command.get_help(context)
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from helps(subcommand, name, context)


def reference():
    sections = (f"\n## {path}\n\n```text\n{text}\n```\n" for path, text in helps())
    return "# Commands\n\nGenerated from `--help` by `python -m tests.cli.test_commands`.\n" + "".join(sections)


def test_the_reference_is_current():
    assert REFERENCE.read_text("utf-8") == reference(), "Run: python -m tests.cli.test_commands"


def test_each_command_shows_an_example():
    for path, text in helps():
        assert "COMMAND [ARGS]" in text or f" {path}" in text.partition("Example")[2], path


@pytest.mark.parametrize("columns", [40, 80])
def test_help_fits_the_terminal_and_breaks_no_word(columns):
    for name in ("talk", "chat"):
        text = run(name, "--help", env={"COLUMNS": str(columns)}).out
        assert max(map(len, text.splitlines())) <= columns
        assert set(text.replace("-", " ").split()) - {"\\"} <= set(reference().replace("-", " ").split())


def test_version_help_and_mistakes():
    assert run("--version").out == f"aioverlay {aioverlay.__version__}\n"
    assert "render-persona" in run("--help").out
    assert "render-persona" in run(status=2).err
    assert "Did you mean 'talk'" in run("tlak", status=2).err


@pytest.mark.parametrize(
    ("words", "offered"), [("ren", "render-persona"), ("talk --mo", "--mock-audio"), ("chat --backend g", "gemini")]
)
def test_shell_completion(words, offered):
    place = str(len(words.split()))
    env = {"_AIOVERLAY_COMPLETE": "complete_bash", "COMP_WORDS": f"aioverlay {words}", "COMP_CWORD": place}
    assert offered in run(env=env).out.split()


@pytest.mark.parametrize(
    ("args", "unwanted"),
    [
        (["--help"], {"asyncio"}),
        (["render-persona", EXAMPLES / "persona.txt", "-p", EXAMPLES / "lighthouse.md"], {"asyncio"}),
        (["chat", "Hi"], set()),
    ],
)
def test_start_up_loads_nothing_heavy(gemini, args, unwanted):
    report = run(*args, env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    loaded = {line.split("|")[-1].strip() for line in report.splitlines()}
    assert "typer" in loaded and not loaded & (HEAVY | unwanted)


def test_closed_streams_do_no_harm(gemini):
    script = '"$@" <&- >&- 2>&-'
    assert subprocess.run(["sh", "-c", script, "sh", *run("--version").args[:-1], "chat", "Hi"]).returncode == 0


def test_doctor_shows_each_setting_with_its_source_and_goes_on_past_a_problem(configure):
    configure('voice = "Kore"')
    report = run("doctor", env={"AIOVERLAY_API_KEY": "k"}).out
    assert "api_key = [hidden] (environment)" in report and "voice = Kore (config.toml)" in report
    assert all(part in report for part in ("config.toml\n", "history.db", "Sound", "speech to text", "Browser"))
    configure("oops")
    report = run("doctor").out
    assert "is not valid TOML" in report and "speech to text" in report


if __name__ == "__main__":
    REFERENCE.write_text(reference(), "utf-8")
